"""What ten times the tasks, stages or jobs costs each command, from scenarios and from logs.

Three scenarios are scale_bench's, and their logs are what `gluesim export` writes of them. Two logs are
real ones of Spark's, repeated, and their scenarios are what `gluesim import` saves of them.
Exits 1 if a command misses its target.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "read"))
from generate import SAMPLE, generate

MOST_RATIO = 12
GRAPHS = {"tasks": 30_000, "stages": 1000, "jobs": 300}
LAB = SAMPLE.parents[1]
LAB_JOBS = {"star_join": 80, "gzip_csv": 80}  # How often each is repeated.
COMMANDS = [
    "explain",
    "backtest",
    "export --to perfetto",
    "export --to event-log",
    "export --to cloudwatch",
    "import",
    "check --max-runtime 7d --max-cost 1e6",
    "report -o -",
    "fleet",
]


@dataclass
class Job:
    """A scenario, or a log in a folder of its own and a log of the same job on other workers."""

    path: Path
    other_run: Path | None = None

    def inputs(self, command: str) -> list[Path]:
        """Nothing for a command that takes no scenario."""
        if command == "backtest":
            return [self.path, self.other_run] if self.other_run else []
        if command == "fleet":
            return [self.path.parent] if self.other_run else []
        return [self.path]


@dataclass(order=True)
class Cost:
    cpu_seconds: float
    seconds: float
    megabytes: float


def measure(command: list[str | Path]) -> Cost:
    start = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            errors.seek(0)
            raise SystemExit(f"{command}: {errors.read().decode()}")
    seconds = time.perf_counter() - start
    return Cost(usage.ru_utime + usage.ru_stime, seconds, usage.ru_maxrss / 1000)


class Maker:
    """Writes the inputs that are not in its folder yet."""

    def __init__(self, folder: Path, gluesim: Path, scale_bench: Path) -> None:
        self.folder, self.gluesim, self.scale_bench = folder, gluesim, scale_bench

    def scenario(self, graph: str, size: int) -> Job:
        path = self.folder / f"{graph}-{size}.json"
        if path.exists():
            return Job(path)
        if graph in LAB_JOBS:
            measure([self.gluesim, "import", self.log(graph, size).path, "-o", path])
        else:
            text = subprocess.check_output([self.scale_bench, graph, str(size)])
            path.write_bytes(text)
        return Job(path)

    def log(self, graph: str, size: int) -> Job:
        folder = self.folder / f"{graph}-{size}"
        log, other = folder / "log", folder.with_suffix(".other")
        if other.exists():
            return Job(log, other)
        folder.mkdir(exist_ok=True)
        if graph in LAB_JOBS:
            generate(log, sample=LAB / graph / "G.1Xx10.zstd", repeats=size)
            generate(other, sample=LAB / graph / "G.1Xx5.zstd", repeats=size)
        else:
            scenario = self.scenario(graph, size).path
            export: list[str | Path] = [self.gluesim, "export", scenario]
            measure([*export, "--to", "event-log", "-o", log])
            measure([*export, "--to", "event-log", "-o", other, "--workers", "20"])
        return Job(log, other)


def cases(scale: float) -> Iterator[tuple[str, str, int]]:
    for kind in ("scenario", "log"):
        for graph, size in (GRAPHS | LAB_JOBS).items():
            yield kind, graph, round(size * scale)


def compare(maker: Maker, scale: float, rounds: int, only: str) -> bool:
    print(f"{'':46}{'size':>6}   CPU s  at 10x  ratio  wall s  peak MB")
    met = True
    for kind, graph, size in cases(scale):
        make = maker.scenario if kind == "scenario" else maker.log
        for line in COMMANDS:
            words = line.split()
            name = line if words[0] == "export" else words[0]
            title = f"{name}, {kind} of {graph}"
            if not re.search(only, title):
                continue
            inputs = [make(graph, n).inputs(words[0]) for n in (size, 10 * size)]
            if not inputs[0]:
                continue
            turns = [
                [measure([maker.gluesim, *words, *paths]) for paths in inputs]
                for _ in range(rounds)
            ]
            small, large = map(min, zip(*turns, strict=True))
            ratio = large.cpu_seconds / small.cpu_seconds
            met = met and ratio <= MOST_RATIO
            print(
                f"{title:46}{size:6} {small.cpu_seconds:7.3f} {large.cpu_seconds:7.3f}"
                f" {ratio:6.1f} {large.seconds:7.2f} {large.megabytes:8.0f}"
                f"{'' if ratio <= MOST_RATIO else '  missed'}",
                flush=True,
            )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gluesim", type=Path)
    parser.add_argument("scale_bench", type=Path)
    parser.add_argument("--only", default="", help="the rows that match this pattern")
    parser.add_argument("--scale", type=float, default=1, help="of every size")
    parser.add_argument("--rounds", type=int, default=3, help="the best one counts")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        programs = arguments.gluesim.resolve(), arguments.scale_bench.resolve()
        maker = Maker(folder, *programs)
        met = compare(maker, arguments.scale, arguments.rounds, arguments.only)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
