"""Writes a large event log, in which one application runs a recorded job again and again.

The mix of events, and the size of each, stay those of real Spark.
"""

import argparse
import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SAMPLE = Path(__file__).parents[1] / "accuracy/logs/star_join/G.1Xx10.zstd"
ID_KEYS = {
    "Job ID",
    "Stage ID",
    "Stage IDs",
    "Parent IDs",
    "Task ID",
    "RDD ID",
    "ID",
    "accumulatorId",
}
ID_KEYS |= {
    "executionId",
    "rootExecutionId",
    "spark.sql.execution.id",
    "spark.sql.execution.root.id",
}
TIME_KEYS = {"Launch Time", "Finish Time", "Submission Time", "Completion Time", "time"}
HOLE = "@@hole@@"


@dataclass
class Holes:
    """The numbers that differ from one run of the job to the next, in the order of the text."""

    values: list[int] = field(default_factory=list)
    is_time: list[bool] = field(default_factory=list)

    def punch(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self.punch(member, name) for name, member in value.items()}
        if key == "accumUpdates":
            return [
                [self.punch(accumulator, "ID"), update] for accumulator, update in value
            ]
        if isinstance(value, list):
            return [self.punch(item, key) for item in value]
        if key not in ID_KEYS and (key not in TIME_KEYS or value == 0):
            return value
        self.values.append(int(value))
        self.is_time.append(key in TIME_KEYS)
        return f"{HOLE}text" if isinstance(value, str) else HOLE


def line_of(event: Any) -> str:
    return json.dumps(event, separators=(",", ":")) + "\n"


def unpack(log: Path) -> bytes:
    return subprocess.run(["zstd", "-dcf", log], check=True, capture_output=True).stdout


def generate(
    output: Path, megabytes: int = 0, sample: Path = SAMPLE, repeats: int = 0
) -> int:
    """Writes at least this much and this many runs. Returns the number of task attempts."""
    *events, end = map(json.loads, unpack(sample).splitlines())
    names = [event["Event"] for event in events]
    first = next(
        at
        for at, name in enumerate(names)
        if name.endswith(("JobStart", "SQLExecutionStart"))
    )
    start = events[names.index("SparkListenerApplicationStart")]["Timestamp"]
    job_time = end["Timestamp"] - start

    holes = Holes()
    job = "".join(line_of(holes.punch(event)) for event in events[first:])
    job = job.replace("%", "%%").replace(f'"{HOLE}"', "%d").replace(f"{HOLE}text", "%d")
    id_count = 1 + max(
        value
        for value, is_time in zip(holes.values, holes.is_time, strict=True)
        if not is_time
    )
    steps = [job_time if is_time else id_count for is_time in holes.is_time]

    runs = size = 0
    with output.open("w") as log:
        log.writelines(map(line_of, events[:first]))
        while size < megabytes * 10**6 or runs < repeats:
            size += log.write(
                job
                % tuple(
                    value + runs * step
                    for value, step in zip(holes.values, steps, strict=True)
                )
            )
            runs += 1
        log.write(line_of({**end, "Timestamp": start + runs * job_time}))
    return runs * names.count("SparkListenerTaskEnd")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument(
        "--sample", type=Path, default=SAMPLE, help="the log of the job to repeat"
    )
    arguments = parser.parse_args()
    print(
        generate(arguments.output, arguments.megabytes, arguments.sample),
        "task attempts",
    )
