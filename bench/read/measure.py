"""Times whole gluesim processes beside the plainest tools that read the same bytes.

The two commands of a pair take turns, with the file in the page cache, and each keeps its best time.
"""

import argparse
import importlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from generate import SAMPLE, generate, unpack

Command = Sequence[str | Path]
Trial = Callable[[], None]


def process(command: Command) -> Trial:
    def run() -> None:
        subprocess.run(
            command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    return run


def spark_replay(log: Path) -> Trial:
    """The History Server's first step, with no listener and in a JVM that is already running."""
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_SUBMIT_ARGS"] = "--driver-memory 4g pyspark-shell"
    jvm = importlib.import_module("pyspark.java_gateway").launch_gateway().jvm
    bus = jvm.org.apache.spark.scheduler.ReplayListenerBus

    def run() -> None:
        stream = jvm.java.io.BufferedInputStream(jvm.java.io.FileInputStream(str(log)))
        if not bus().replay(stream, str(log), False, bus.SELECT_ALL_FILTER()):
            raise SystemExit(f"Spark could not read {log}")

    return run


def seconds(trial: Trial) -> float:
    start = time.perf_counter()
    trial()
    return time.perf_counter() - start


def compare(title: str, ours: Trial, theirs: Trial, rounds: int, most: float) -> None:
    times = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    our_best, their_best = map(min, zip(*times, strict=True))
    ratio = our_best / their_best
    verdict = "met" if ratio <= most else "MISSED"
    print(
        f"{title:34} {our_best:7.3f} s {their_best:7.3f} s  ratio {ratio:6.3f}, at most {most:g}: {verdict}"
    )


def peak_megabytes(command: Command) -> float:
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    return os.wait4(child.pid, 0)[2].ru_maxrss * 1024 / 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gluesim", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--spark",
        action="store_true",
        help="also time Spark's replay, which needs pyspark",
    )
    arguments = parser.parse_args()
    gluesim, rounds = arguments.gluesim.resolve(), arguments.rounds

    with tempfile.TemporaryDirectory() as folder:
        plain, packed, tenth, lab = (
            Path(folder, name) for name in ("plain", "packed", "tenth", "lab")
        )
        tasks = generate(plain, arguments.megabytes)
        generate(tenth, arguments.megabytes // 10)
        lab.write_bytes(unpack(SAMPLE))
        process(["zstd", "-1", plain, "-o", packed])()
        os.sync()
        for log in (plain, packed):
            answer = json.loads(
                subprocess.check_output([gluesim, "inspect", log, "--format", "json"])
            )
            if answer["task_attempts"] != tasks or not answer["complete"]:
                raise SystemExit(f"gluesim misread {log}: {answer['warnings']}")

        def inspect(log: Path) -> Command:
            return [gluesim, "inspect", log]

        print(
            f"{plain.stat().st_size / 10**6:.0f} MB, {tasks} tasks, {len(answer['stages'])} stages"
        )
        compare(
            "inspect / wc -l",
            process(inspect(plain)),
            process(["wc", "-l", plain]),
            rounds,
            2,
        )
        compare(
            "inspect zstd / zstd -dc",
            process(inspect(packed)),
            process(["zstd", "-dc", packed]),
            rounds,
            1.3,
        )
        compare(
            "inspect / inspect a tenth",
            process(inspect(plain)),
            process(inspect(tenth)),
            rounds,
            13,
        )
        compare(
            "predict lab log / jq length",
            process([gluesim, "predict", lab]),
            process(["jq", "length", lab]),
            rounds,
            1,
        )
        if arguments.spark:
            compare(
                "inspect / Spark's replay",
                process(inspect(plain)),
                spark_replay(plain),
                3,
                1 / 40,
            )
        print(
            "Peak memory of inspect:",
            ", ".join(
                f"{log.name} {peak_megabytes(inspect(log)):.0f} MB"
                for log in (plain, packed, tenth)
            ),
        )


if __name__ == "__main__":
    main()
