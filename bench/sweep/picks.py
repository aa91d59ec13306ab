"""Compares a default sweep's pick with that of --exhaustive, on drawn jobs and goals."""

import argparse
import json
import random
import subprocess
import tempfile
from pathlib import Path

from jobs import Json, any_job, between

TOLERANCE = 0.01


def answer(gluesim: Path, *words: str) -> Json | None:
    """Nothing for a question that is refused, such as more data for a job that reads none."""
    done = subprocess.run(
        [gluesim, *words, "--format", "json"], check=False, capture_output=True
    )
    if done.returncode == 2:
        return None
    result: Json = json.loads(done.stdout)
    return result


def goal(draw: random.Random, today: Json) -> list[str]:
    return draw.choice(
        [
            [],
            ["--max-slowdown", f"{draw.choice([0, 25, 100])}%"],
            ["--deadline", f"{today['wall_seconds'] * between(draw, 1, 8):.0f}s"],
            ["--budget", f"{today['cost_usd'] * between(draw, 0.8, 2):.2f}"],
        ]
    )


def gap(ours: Json | None, theirs: Json | None) -> float:
    if ours is None or theirs is None:
        return float(ours is not theirs)
    return max(
        abs(float(ours[key]) / float(theirs[key]) - 1)
        for key in ("cost_usd", "wall_seconds")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gluesim", type=Path)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=200)
    arguments = parser.parse_args()
    gluesim = arguments.gluesim.resolve()

    gaps: list[float] = []
    picked = 0
    seed = arguments.first_seed - 1
    with tempfile.TemporaryDirectory() as folder:
        while len(gaps) < arguments.jobs:
            seed += 1
            job = any_job(seed, Path(folder))
            today = answer(gluesim, "predict", *job)
            if today is None:
                continue
            question = ["sweep", *job, *goal(random.Random(-seed), today)]
            quick, whole = (
                (answer(gluesim, *question, *flags) or {})["recommended"]
                for flags in ([], ["--exhaustive"])
            )
            picked += whole is not None
            gaps.append(gap(quick, whole))
            if gaps[-1] > 0:
                print(f"seed {seed}: {gaps[-1]:.2%} apart:", *question, flush=True)
    missed = sum(one > TOLERANCE for one in gaps)
    print(
        f"Of {len(gaps)} jobs, {picked} have a pick. {gaps.count(0)} are the same,"
        f" and {missed} are over {TOLERANCE:.0%} apart."
    )
    raise SystemExit(missed > 0)


if __name__ == "__main__":
    main()
