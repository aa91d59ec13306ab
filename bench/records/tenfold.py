"""Times `gluesim fleet` on accounts of several shapes, each at two sizes a factor of ten apart.

Usage: python3 bench/records/tenfold.py GLUESIM

Times are CPU seconds, the best of three. It exits with 1 if ten times the size takes over 12 times the time.
"""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

END = 1_796_083_200
NEEDED = "glue.driver.ExecutorAllocationManager.executors.numberMaxNeededExecutors"
Record = dict[str, Any]


def runs_of(job: int, count: int) -> list[Record]:
    """Ninety days of them. Some fail, and all get longer."""
    return [
        {
            "Id": f"jr_{job:032x}{number:032x}",
            "JobName": f"job-{job}",
            "StartedOn": (start := END - 90 * 86_400 * number // count),
            "CompletedOn": start + 300,
            "JobRunState": "FAILED" if number % 9 == 8 else "SUCCEEDED",
            "ExecutionTime": 280 - 100 * number // count + number % 7,
            "WorkerType": "G.1X",
            "NumberOfWorkers": 10,
            "GlueVersion": "5.0",
        }
        for number in range(count)
    ]


def metrics_of(runs: list[Record]) -> Record:
    return {
        "MetricDataResults": [
            {
                "Label": f"{run['Id']} {NEEDED}",
                "Timestamps": [run["StartedOn"] + 60 * minute for minute in range(5)],
                "Values": [2] * 5,
            }
            for run in runs
        ]
    }


def a_file_for_each_job(jobs: int) -> dict[str, Record]:
    return {f"all/{job}.json": {"JobRuns": runs_of(job, 30)} for job in range(jobs)}


def jobs_in_one_file_with_metrics_and_a_policy(jobs: int) -> dict[str, Record]:
    histories = [runs_of(job, 10) for job in range(jobs)]
    rules = [{"match": f"job-{job}", "deadline": "1h"} for job in range(jobs)]
    return {
        "all/runs.json": {"JobRuns": [run for runs in histories for run in runs]},
        "all/metrics.json": metrics_of([runs[0] for runs in histories]),
        "policy.json": {"version": 1, "jobs": rules},
    }


def runs_of_one_job(count: int) -> dict[str, Record]:
    return {"all/runs.json": {"JobRuns": runs_of(0, count)}}


def runs_in_pages(count: int) -> dict[str, Record]:
    runs = runs_of(0, count)
    return {
        f"all/{first}.json": {"JobRuns": runs[first : first + 25], "NextToken": "more"}
        for first in range(0, count, 25)
    }


def runs_of_many_tables_and_sizes(count: int) -> dict[str, Record]:
    runs = runs_of(0, count)
    for number, run in enumerate(runs):
        table = number % (count // 10)
        run["NumberOfWorkers"] = 5 + table % 20
        run["Arguments"] = {"--table": f"t{table}", "--conf": f"spark.day={number}"}
    return {"all/runs.json": {"JobRuns": runs}}


def runs_of_many_tables_with_metrics(count: int) -> dict[str, Record]:
    runs = runs_of(0, count)
    for number, run in enumerate(runs):
        run["Arguments"] = {"--table": f"t{number % (count // 10)}"}
    return {"all/runs.json": {"JobRuns": runs}, "all/metrics.json": metrics_of(runs)}


SHAPES: list[tuple[Callable[[int], dict[str, Record]], int]] = [
    (a_file_for_each_job, 500),
    (jobs_in_one_file_with_metrics_and_a_policy, 500),
    (runs_of_one_job, 15_000),
    (runs_of_one_job, 30_000),
    (runs_in_pages, 5_000),
    (runs_of_many_tables_and_sizes, 5_000),
    (runs_of_many_tables_with_metrics, 5_000),
]


def measure(gluesim: Path, files: dict[str, Record]) -> tuple[float, float]:
    """CPU seconds, and the peak resident megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "all").mkdir()
        for name, content in files.items():
            (Path(folder) / name).write_text(json.dumps(content))
        command = [str(gluesim), "fleet", "all", "--format", "json"]
        command += ["--policy", "policy.json"] if "policy.json" in files else []
        results = []
        for _ in range(3):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            done = subprocess.run(
                ["time", "-f", "%M", *command],
                cwd=folder,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                check=True,
            )
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            seconds = sum(after[:2]) - sum(before[:2])
            results.append((seconds, int(done.stderr.split()[-1]) / 1024))
        return min(results)


def main() -> int:
    gluesim = Path(sys.argv[1]).resolve()
    worst = 0.0
    for shape, size in SHAPES:
        small, large = (measure(gluesim, shape(count)) for count in (size, 10 * size))
        worst = max(worst, large[0] / small[0])
        print(
            f"{shape.__name__.replace('_', ' ')}, {size:,} to {10 * size:,}: {small[0]:.3f} s to {large[0]:.3f} s, "
            f"{large[0] / small[0]:.1f} times; {small[1]:.0f} MB to {large[1]:.0f} MB",
            flush=True,
        )
    return int(worst > 12)


if __name__ == "__main__":
    sys.exit(main())
