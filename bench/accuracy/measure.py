#!/usr/bin/env python3
"""Measures gluesim's predictions against runs on real Spark, and fails when they are worse than limits.json.

usage: measure.py GLUESIM [CASES.tsv] [--worst N]
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
TOLERANCE = 1.05
TABLE_SUITES = ("tables", "tables-unseen", "jdbc", "jdbc-unseen")


@dataclass(frozen=True)
class Case:
    suite: str
    logs: tuple[Path, ...]
    flags: str
    field: str
    truth: float

    def target_log(self) -> Path:
        """The log of the run that a resize case predicts."""
        kind, workers = re.findall(r"--worker-type (\S+) --workers (\d+)", self.flags)[
            0
        ]
        variant = "-cpus2" if "spark.task.cpus=2" in self.flags else ""
        return self.logs[0].with_name(f"{kind}x{workers}{variant}.zstd")


@dataclass(frozen=True)
class Result:
    case: Case
    answer: dict[str, Any]

    @property
    def error(self) -> float:
        if self.answer["outcome"] != "succeeds":
            return 1.0
        return float(self.answer[self.case.field] / self.case.truth - 1)

    @property
    def interval(self) -> list[float]:
        return list(self.answer["range"][self.case.field])


def read_cases(path: Path) -> list[Case]:
    with path.open() as file:
        return [
            Case(
                row["suite"],
                tuple(path.parent / log for log in row["logs"].split()),
                row["flags"],
                row["field"],
                float(row["truth"]),
            )
            for row in csv.DictReader(file, delimiter="\t")
        ]


def without_plans(cases: list[Case], folder: Path) -> list[Case]:
    """The resize cases again, from logs with no SQL events, as a DynamicFrame job writes."""
    stripped: dict[Path, Path] = {}
    resized = [case for case in cases if case.suite == "resize"]
    for log in {case.logs[0] for case in resized}:
        lines = subprocess.check_output(["zstd", "-dc", log]).splitlines(keepends=True)
        stripped[log] = folder / log.parent.name / f"{log.stem}.log"
        stripped[log].parent.mkdir(exist_ok=True)
        sql = b'{"Event":"org.apache.spark.sql'
        stripped[log].write_bytes(b"".join(x for x in lines if not x.startswith(sql)))
    return [
        replace(case, suite="no-plans", logs=(stripped[case.logs[0]],))
        for case in resized
    ]


def predict(gluesim: str, logs: tuple[Path, ...], flags: str = "") -> dict[str, Any]:
    command = [gluesim, "predict", *map(str, logs), *flags.split(), "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)}: {done.stderr}")
    return dict(json.loads(done.stdout))


def suite_figures(results: list[Result]) -> dict[str, float]:
    errors = sorted(abs(result.error) for result in results)
    return {
        "mean": statistics.mean(errors),
        "p90": errors[round(0.9 * (len(errors) - 1))],
        "worst": errors[-1],
        "in_range": statistics.mean(
            r.interval[0] <= r.case.truth <= r.interval[1] for r in results
        ),
        "half_width": statistics.median(
            (r.interval[1] - r.interval[0]) / 2 / r.case.truth for r in results
        ),
    }


def tasks_by_stage(answer: dict[str, Any]) -> dict[tuple[str, int], int]:
    """Stage ids differ between runs, so a stage is its name and its place among those of that name."""
    seen: Counter[str] = Counter()
    tasks = {}
    for stage in answer["stages"]:
        name = re.sub(r"\d+", "", stage["name"])
        seen[name] += 1
        tasks[name, seen[name]] = stage["tasks"]
    return tasks


def task_counts_right(
    resized: list[Result], replays: dict[Path, dict[str, Any]]
) -> float:
    """The share of stages within one task, or a tenth, of what Spark ran."""
    right = []
    for result in resized:
        if result.case.target_log() not in replays:
            continue
        ours = tasks_by_stage(result.answer)
        for stage, real in tasks_by_stage(replays[result.case.target_log()]).items():
            right.append(stage in ours and abs(ours[stage] - real) <= max(1, real / 10))
    return statistics.mean(right)


def picks_right(resized: list[Result], replays: list[Result]) -> float:
    """The share of picks, of the cheapest cluster within a deadline, that were right within 5%."""
    options: dict[Path, list[Result]] = defaultdict(list)
    for result in resized:
        options[result.case.logs[0]].append(result)
    for result in replays:
        if result.case.logs[0] in options:
            options[result.case.logs[0]].append(result)

    def dpu(result: Result) -> int:
        config = result.answer["config"]
        return int(config["workers"]) * int(
            re.findall(r"\d+", config["worker_type"])[0]
        )

    right = []
    for choices in options.values():
        truths = sorted(choice.case.truth for choice in choices)
        for deadline in [
            float("inf"),
            *((low + high) / 2 for low, high in pairwise(truths)),
        ]:
            allowed = [
                choice
                for choice in choices
                if choice.answer["spark_seconds"] <= deadline
            ]
            if not allowed:
                right.append(False)
                continue
            pick = min(
                allowed, key=lambda choice: dpu(choice) * choice.answer["spark_seconds"]
            )
            cheapest = min(
                dpu(choice) * choice.case.truth
                for choice in choices
                if choice.case.truth <= deadline
            )
            in_time = pick.case.truth <= deadline * TOLERANCE
            right.append(
                in_time and dpu(pick) * pick.case.truth <= cheapest * TOLERANCE
            )
    return statistics.mean(right)


def measure(gluesim: str, cases: list[Case], worst: int) -> dict[str, dict[str, float]]:
    suites: dict[str, list[Result]] = defaultdict(list)
    with ThreadPoolExecutor() as pool:
        for result in pool.map(
            lambda case: Result(case, predict(gluesim, case.logs, case.flags)), cases
        ):
            suites[result.case.suite].append(result)
        replays = suites.get("replay", [])
        nudged = list(
            pool.map(
                lambda r: predict(gluesim, r.case.logs, "--data-scale 1.001"), replays
            )
        )
    figures = {suite: suite_figures(results) for suite, results in suites.items()}
    resized = suites.get("resize", [])
    answers = {r.case.logs[0]: r.answer for r in replays}
    planning = {}
    if any(r.case.target_log() in answers for r in resized):
        planning["task_counts"] = task_counts_right(resized, answers)
    if resized:
        planning["picks"] = picks_right(resized, replays)
    if replays:
        planning["jump"] = max(
            abs(n["spark_seconds"] / r.answer["spark_seconds"] - 1)
            for n, r in zip(nudged, replays)
        )
    tables = [r for name in TABLE_SUITES for r in suites.get(name, [])]
    if tables:
        logs = {r.case.logs[0] for r in tables}
        planning["table_task_counts"] = task_counts_right(
            tables, {log: predict(gluesim, (log,)) for log in logs}
        )
    if planning:
        figures["planning"] = planning
    for suite, values in figures.items():
        results = suites.get(suite, [])
        print(
            f"{suite:15}{len(results) or '':>4}",
            *(f"{name} {value:6.1%} " for name, value in values.items()),
        )
        for result in sorted(results, key=lambda r: -abs(r.error))[:worst]:
            log = result.case.logs[0]
            print(
                f"    {result.error:+7.1%}  {log.parent.name}/{log.stem} {result.case.flags}"
            )
    return figures


def broken_limits(figures: dict[str, dict[str, float]]) -> list[str]:
    limits = json.loads((HERE / "limits.json").read_text())
    return [
        f"{suite} {name} is {figures[suite][name]:.1%}, and must be {side.replace('_', ' ')} {limit:.1%}"
        for side, sign in (("at_most", 1), ("at_least", -1))
        for suite, values in limits[side].items()
        for name, limit in values.items()
        if sign * figures[suite][name] > sign * limit
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gluesim")
    parser.add_argument(
        "cases",
        type=Path,
        nargs="?",
        help="other cases, which the limits do not apply to",
    )
    parser.add_argument(
        "--worst", type=int, default=0, help="list each suite's N worst cases"
    )
    args = parser.parse_args()
    cases = read_cases(args.cases or HERE / "cases.tsv")
    with tempfile.TemporaryDirectory() as folder:
        cases += without_plans(cases, Path(folder))
        figures = measure(args.gluesim, cases, args.worst)
    if not args.cases and (broken := broken_limits(figures)):
        sys.exit("\n".join(broken))


if __name__ == "__main__":
    main()
