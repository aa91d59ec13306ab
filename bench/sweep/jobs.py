"""Draws jobs of many shapes, each from one seed."""

import json
import math
import random
from pathlib import Path
from typing import Any

Json = dict[str, Any]
LOGS = sorted((Path(__file__).parents[1] / "accuracy/logs").glob("*/G.1Xx10.zstd"))


def between(draw: random.Random, least: float, most: float) -> float:
    """Each factor of ten is as likely as the next."""
    return math.exp(draw.uniform(math.log(least), math.log(most)))


def source(draw: random.Random, gigabytes: float) -> Json:
    kinds: list[Json] = [
        {"format": "parquet"},
        {"format": "parquet", "row_group_size": "96 MiB"},
        {"format": "iceberg"},
        {"format": "delta"},
        {"format": "csv"},
        {"format": "json", "codec": "gzip"},
        {"format": "json", "dynamic_frame": True},
    ]
    kind = draw.choice(kinds)
    files = max(1, round(gigabytes * 1000 / between(draw, 20, 1000)))
    return {**kind, "size": f"{gigabytes:.3f} GB", "files": files}


def script(draw: random.Random, table: str) -> list[Json]:
    steps: list[Json] = [
        {"udf": "python"},
        {"join": "lookup"},
        {"join": "other"},
        {"join": "other", "hot_keys": f"{between(draw, 0.01, 2):.2f}%"},
        {"aggregate": True, "groups": round(between(draw, 1e3, 1e8))},
        {"window": True},
        {"sort": True},
        {"repartition": round(between(draw, 200, 20_000))},
    ]
    return [
        {"read": table},
        {"filter": f"{between(draw, 2, 60):.0f}%"},
        *draw.sample(steps, draw.randint(0, 3)),
        {"write": f"{table}_out"},
    ]


def scenario(draw: random.Random, gigabytes: float, tables: int = 1) -> Json:
    """A job that does the same to each of its tables, one after another."""
    names = [f"table_{number}" for number in range(tables)]
    shape = draw.random()
    sizes = [gigabytes / tables * between(draw, 0.7, 1.4) for _ in names]
    return {
        "cluster": {
            "worker_type": draw.choice(["G.1X", "G.2X", "G.4X"]),
            "workers": min(140, 2 + round(between(draw, 0.5, 3) * gigabytes**0.5)),
            "auto_scaling": draw.random() < 0.2,
        },
        "sources": {
            **{
                name: source(random.Random(shape), size)
                for name, size in zip(names, sizes, strict=True)
            },
            "other": source(draw, sizes[0] * between(draw, 0.005, 0.2)),
            "lookup": {"format": "parquet", "size": "5 MB"},
        },
        "steps": [
            step for name in names for step in script(random.Random(shape), name)
        ],
    }


def saved(job: Json, path: Path) -> list[str]:
    path.write_text(json.dumps(job))
    return [str(path)]


def large_job(seed: int, folder: Path) -> list[str]:
    """The command's arguments for a scenario of 5 to 50 TB."""
    draw = random.Random(seed)
    return saved(scenario(draw, between(draw, 7e3, 35e3)), folder / f"{seed}.json")


def any_job(seed: int, folder: Path) -> list[str]:
    """Likewise for a scenario of 10 GB to 50 TB, a loop over tables, or a lab log with more data."""
    draw = random.Random(seed)
    kind = draw.random()
    if kind < 0.25:
        scale = f"{between(draw, 1, 100):.1f}"
        return [str(draw.choice(LOGS)), "--data-scale", scale]
    if kind < 0.35:
        job = scenario(draw, between(draw, 100, 2000), tables=draw.randint(70, 120))
        return [*saved(job, folder / f"{seed}.json"), "--worker-type", "G.2X"]
    return saved(scenario(draw, between(draw, 10, 35e3)), folder / f"{seed}.json")
