"""The Python package beside the C++ library and the command, in one run.

Usage, from the repository's root after `tools/dev test`:

    build/venv/bin/python bench/python/measure.py build/release [--features]

It exits with 1 if a target is missed. --features times every question too, small and large.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("", "read")]
from fleet_scaling import make_fleet
from generate import generate

BENCH = Path(__file__).parents[1]
LOGS = BENCH / "accuracy/logs"
LAB = BENCH / "lab/logs"
Timer = Callable[[], float]


def timed(work: Callable[..., object], *arguments: Any, **keywords: Any) -> Timer:
    def seconds() -> float:
        start = time.perf_counter()
        work(*arguments, **keywords)
        return time.perf_counter() - start

    return seconds


def best(rounds: int, *timers: Timer) -> list[float]:
    """The rounds take turns, so that a busy moment falls on all alike."""
    times = [[timer() for timer in timers] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def run(*words: object) -> None:
    quiet = subprocess.DEVNULL
    done = subprocess.run(
        list(map(str, words)), stdout=quiet, stderr=quiet, check=False
    )
    if done.returncode > 1:
        raise SystemExit(f"failed: {words}")


def library(build: Path, *words: object) -> float:
    program = build / "bench/python/library_times"
    return float(subprocess.check_output([program, *map(str, words)]))


def targets(build: Path) -> Iterator[tuple[str, bool]]:
    import gluesim

    def predict(job: gluesim.Job) -> float:
        return sum(job.predict(workers=2 + i % 20).cost_usd for i in range(100))

    def commands(log: Path) -> None:
        for i in range(20):
            run(build / "gluesim", "predict", log, "--workers", 2 + i, "--format=json")

    for name in ("star_join", "window_dedup", "small_files"):
        log = LOGS / name / "G.1Xx10.zstd"
        job = gluesim.load(log)
        ours, theirs, program = best(
            9,
            timed(predict, job),
            partial(library, build, "repeat", log, 100),
            timed(commands, log),
        )
        yield (
            f"{name}: a prediction and its cost_usd take {ours * 10:.3f} ms, {ours / theirs:.2f} times the library's {theirs * 10:.3f} ms",
            ours <= 1.2 * theirs,
        )
        yield (
            f"{name}: 1,000 take {ours * 10:.2f} s, and 100 commands {program * 5:.2f} s",
            ours * 10 < program * 5,
        )

    def sweeps(threads: int, sweep: Callable[[], object]) -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda _: sweep(), range(8)))

    # Two commands at once show what the machine has to give just now.
    ways = [
        partial(job.sweep, threads=1),
        partial(run, build / "gluesim", "sweep", log, "--threads=1"),
    ]
    times = best(7, *(timed(sweeps, count, way) for way in ways for count in (1, 2)))
    ours, theirs = times[0] / times[1], times[2] / times[3]
    yield (
        f"Two threads sweep {ours:.2f} times as fast as one, and two commands {theirs:.2f} times",
        ours > 0.8 * theirs,
    )

    ours, usual = best(
        15,
        timed(run, sys.executable, "-c", "import gluesim"),
        timed(run, sys.executable, "-c", "import json, argparse, pathlib"),
    )
    yield (
        f"Python with `import gluesim` takes {ours * 1e3:.0f} ms, and with json, argparse and pathlib {usual * 1e3:.0f} ms",
        ours <= usual + 0.05,
    )


def job_runs(count: int) -> dict[str, Any]:
    starts = [
        datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=15 * i)
        for i in range(count)
    ]
    same = {
        "JobName": "nightly",
        "JobRunState": "SUCCEEDED",
        "WorkerType": "G.1X",
        "ExecutionTime": 600,
    }
    runs = [
        same
        | {
            "Id": f"jr_{i}",
            "NumberOfWorkers": 5 + i % 2,
            "StartedOn": start,
            "CompletedOn": start + timedelta(seconds=608),
        }
        for i, start in enumerate(starts)
    ]
    return {"JobRuns": runs}


def cases(folder: Path, large: bool) -> Iterator[tuple[str, list[Any], dict[str, str]]]:
    """A feature's name, which starts with its command, and its inputs and keywords."""
    log, other = LOGS / "star_join/G.1Xx10.zstd", LOGS / "star_join/G.1Xx5.zstd"
    if large:
        generate(folder / "log", 50, log)
        generate(folder / "other", 50, other)
        log, other = folder / "log", folder / "other"
    (folder / "fleet").mkdir()
    make_fleet(folder / "fleet", 1000 if large else 100)
    size, files = ("1 TB", 8000) if large else ("10 GB", 80)
    merge = {
        "cluster": {"worker_type": "G.2X", "workers": 20},
        "sources": {
            "changes": {"format": "parquet", "size": "1 GB"},
            "target": {"format": "iceberg", "size": size, "files": files},
        },
        "steps": [
            {"read": "changes"},
            {"merge": "target", "touches": "50%", "mode": "copy_on_write"},
        ],
    }
    jobs = [
        {
            "name": f"j{i}",
            "after": [f"j{i // 2}"] if i else [],
            "scenario": {"stages": [{"name": "a", "tasks": 100 + i, "time": "30s"}]},
        }
        for i in range(50 if large else 3)
    ]
    for name in ("predict", "sweep", "explain", "inspect", "import"):
        yield name, [log], {}
    yield "backtest", [log, other], {}
    yield "check", [log], {"max_cost": "1000"}
    yield "export", [log], {"to": "perfetto"}
    yield "report", [log], {"output": "-"}
    yield "fleet", [folder / "fleet"], {}
    yield "predict, log as bytes", [log.read_bytes()], {}
    yield (
        "predict a source",
        [LAB / "revenue/sf0.1.zstd"],
        {"source": f"lineitem={size},{files}"},
    )
    if not large:
        yield (
            "predict a sample",
            [LAB / "revenue/sf5.zstd"],
            {"sample": str(LAB / "revenue_udf/sf0.1.zstd")},
        )
    yield "sweep a merge", [merge], {}
    yield "sweep a pipeline", [{"jobs": jobs}], {}
    yield "sweep boto3's runs", [job_runs(50_000 if large else 100)], {}


def features(build: Path, large: bool, folder: Path) -> None:
    import gluesim

    def in_python(question: str, inputs: list[Any], keywords: dict[str, str]) -> None:
        function = getattr(gluesim, question.replace("import", "import_"))
        answer = function(*inputs, **keywords)
        if not isinstance(answer, str):
            answer.to_dict()

    for name, inputs, keywords in cases(folder, large):
        question, paths = name.split()[0].rstrip(","), inputs
        if not isinstance(held := inputs[0], Path):
            paths = [folder / "held"]
            paths[0].write_bytes(
                held
                if isinstance(held, bytes)
                else json.dumps(held, default=datetime.isoformat).encode()
            )
        flags = [
            f"--{key.replace('_', '-')}={value}" for key, value in keywords.items()
        ]
        form = [] if question in ("import", "export", "report") else ["--format=json"]
        times = best(
            2 if large or question == "fleet" else 5,
            timed(run, build / "gluesim", question, *paths, *flags, *form),
            partial(library, build, question, *paths, *flags),
            timed(in_python, question, inputs, keywords),
        )
        cells = " | ".join(f"{seconds * 1e3:,.1f}" for seconds in times)
        print(f"| {name} | {'large' if large else 'small'} | {cells} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--features", action="store_true")
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.build / "python"))
    os.environ["PYTHONPATH"] = sys.path[0]
    warnings.simplefilter("ignore", UserWarning)
    results = list(targets(arguments.build))
    for line, is_met in results:
        print("met:   " if is_met else "MISSED:", line, flush=True)
    if arguments.features:
        print(
            "\n| Feature | Size | Command, ms | Library, ms | Python, ms |\n|---|---|---:|---:|---:|"
        )
        for large in (False, True):
            with tempfile.TemporaryDirectory() as folder:
                features(arguments.build, large, Path(folder))
    return 0 if all(is_met for _, is_met in results) else 1


if __name__ == "__main__":
    sys.exit(main())
