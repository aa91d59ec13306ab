"""Jobs on both sides of an executor's memory limit, and one that loses an executor.

The memory jobs take their size from `--conf spark.lab.rows=N`.
"""

import contextlib
import threading
from typing import Any

from pyspark.sql import functions as F


def hot_hash_join(job: Any) -> None:
    """A shuffled hash join whose build side has one key, so that one task must hold all of it."""
    rows = int(job.spark.conf.get("spark.lab.rows"))
    padding = F.rpad(F.col("id").cast("string"), 200, "x").alias("padding")
    build = job.spark.range(rows).select((F.col("id") % 1).alias("key"), padding)
    probe = job.spark.range(1000).select(F.col("id").alias("key"))
    with contextlib.suppress(Exception):
        job.write(probe.join(build.hint("shuffle_hash"), "key").agg(F.max("padding")))


def hot_group(job: Any) -> None:
    """One group gathered with collect_list, which lives on the executor's heap."""
    rows = int(job.spark.conf.get("spark.lab.rows"))
    padding = F.rpad(F.col("id").cast("string"), 200, "x").alias("padding")
    table = (
        job.spark.range(rows)
        .select((F.col("id") % 1).alias("key"), padding)
        .repartition("key")
    )
    with contextlib.suppress(Exception):
        job.write(
            table.groupBy("key").agg(F.size(F.collect_list("padding")).alias("rows"))
        )


def lost_executor(job: Any) -> None:
    """Gives up one executor of its own application while the shuffle is being read."""
    context = job.spark.sparkContext._jsc.sc()
    seconds = float(job.spark.conf.get("spark.lab.killAfter"))
    if seconds > 0:
        threading.Timer(seconds, context.killAndReplaceExecutor, ["1"]).start()
    job.write(job.table("orders").repartition(24, "user"))
