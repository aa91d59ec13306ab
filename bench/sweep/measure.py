"""Times `sweep` and `predict` of large jobs beside an earlier build, in turns."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jobs import LOGS, Json, large_job, saved

GENERATOR = Path(__file__).parents[1] / "read/generate.py"


def star_join(terabytes: int) -> Json:
    return {
        "cluster": {"worker_type": "G.2X", "workers": 100},
        "sources": {
            "events": {
                "format": "parquet",
                "size": f"{terabytes} TB",
                "files": 32_000 * terabytes,
            },
            "users": {"format": "parquet", "size": "50 GB"},
            "geo": {"format": "parquet", "size": "5 MB"},
        },
        "steps": [
            {"read": "events"},
            {"filter": "40%"},
            {"join": "geo"},
            {"join": "users", "hot_keys": "0.1%"},
            {"aggregate": True, "groups": "500M"},
            {"write": "out", "partitions": 30},
        ],
    }


def seconds(command: list[str]) -> float | None:
    """Nothing if the build refuses the job."""
    start = time.perf_counter()
    status = subprocess.run(command, check=False, capture_output=True).returncode
    return time.perf_counter() - start if status < 2 else None


def compare(title: str, builds: list[str], words: list[str], rounds: int) -> None:
    turns = [[seconds([build, *words]) for build in builds] for _ in range(rounds)]
    ours, theirs = (
        min(filter(None, times), default=None) for times in zip(*turns, strict=True)
    )
    if ours is None:
        raise SystemExit(f"{title} was refused")
    beside = f"{theirs:7.3f} s {theirs / ours:6.1f} times" if theirs else "refused"
    print(f"{title:36} {ours:7.3f} s {beside}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gluesim", type=Path)
    parser.add_argument("earlier", type=Path, help="a build of 33f54e1")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=6, help="drawn ones")
    parser.add_argument(
        "--logs",
        nargs="*",
        default=["star_join"],
        help="lab jobs, each repeated into a log of 1,000 MB",
    )
    arguments = parser.parse_args()
    builds = [str(arguments.gluesim.resolve()), str(arguments.earlier.resolve())]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        jobs = {
            f"{size} TB": saved(star_join(size), folder / f"{size}-tb.json")
            for size in (5, 50)
        }
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.jobs):
            jobs[f"drawn job {seed}"] = large_job(seed, folder)
        for title, job in jobs.items():
            for command in ("predict", "sweep"):
                compare(
                    f"{command}, {title}", builds, [command, *job], arguments.rounds
                )
        samples = {log.parent.name: log for log in LOGS}
        for job_name in arguments.logs:
            log = folder / "log"
            generate = [sys.executable, GENERATOR, log, "--sample", samples[job_name]]
            subprocess.run([*map(str, generate)], check=True, capture_output=True)
            title = f"sweep, 1,000 MB of {job_name}"
            compare(title, builds, ["sweep", str(log)], arguments.rounds)


if __name__ == "__main__":
    main()
