"""How `gluesim fleet` scales with the cores and with the number of logs.

Usage, from the repository's root: python3 bench/fleet_scaling.py build/release/gluesim

The fleet is 100 jobs, each a lab log under a name of its own. A job's runs are links to that one file,
named as Glue names them, so each is read in full and counts as a run.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOBS = 100


def make_fleet(folder: Path, logs: int) -> None:
    samples = sorted(Path("bench/accuracy/logs").glob("*/G.1Xx10.zstd"))
    for job in range(JOBS):
        text = subprocess.check_output(["zstd", "-dc", samples[job % len(samples)]])
        runs = [folder / f"jr_{job:032x}{run:032x}" for run in range(logs // JOBS)]
        runs[0].write_bytes(
            re.sub(rb'"App Name":"[^"]*"', b'"App Name":"job-%d"' % job, text)
        )
        for run in runs[1:]:
            run.hardlink_to(runs[0])


def measure(gluesim: str, folder: Path, cores: int) -> tuple[float, float]:
    """The best of three runs' seconds, and the peak resident megabytes."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    results = []
    for _ in range(3):
        start = time.perf_counter()
        # GNU time, since a child forked from Python would count Python's own memory.
        command = [
            "taskset",
            "-c",
            allowed,
            "time",
            "-f",
            "%M",
            gluesim,
            "fleet",
            str(folder),
        ]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        results.append(
            (time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024)
        )
    return min(results)


def main() -> None:
    all_cores = len(os.sched_getaffinity(0))
    print("logs  cores  seconds  peak MB")
    for logs, core_counts in (
        (500, [all_cores]),
        (2000, [1, all_cores]),
        (8000, [all_cores]),
    ):
        with tempfile.TemporaryDirectory() as folder:
            make_fleet(Path(folder), logs)
            for cores in core_counts:
                seconds, megabytes = measure(sys.argv[1], Path(folder), cores)
                print(f"{logs:4}  {cores:5}  {seconds:7.2f}  {megabytes:7.1f}")


if __name__ == "__main__":
    main()
