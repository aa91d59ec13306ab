"""Four jobs unlike the rest of the lab corpus, recorded to test gluesim on work it was not built on."""

from operator import add
from typing import Any

from pyspark.sql import functions as F


def sorted_export(job: Any) -> None:
    """A global sort: range partitioning samples its input in a job of its own."""
    orders = job.table("orders").where("status < 4")
    job.write(orders.orderBy("note"))


def union_rollup(job: Any) -> None:
    """A union of a splittable CSV and Parquet, then a distinct count, which takes two shuffles."""
    schema = "user long, ts long, kind string, value double, token string"
    visits = job.spark.read.csv(job.input("events_csv"), schema=schema, header=True)
    buyers = job.table("orders").select(
        "user", F.col("status").cast("string").alias("kind")
    )
    both = visits.select("user", "kind").union(buyers)
    job.write(both.groupBy("kind").agg(F.countDistinct("user").alias("users")))


def partitioned_write(job: Any) -> None:
    """An outer join, a peek at the result, and a write with few keys into folders."""
    joined = job.table("orders").join(job.table("customers"), "user", "left")
    job.table("customers").where("region = 5").take(3)
    by_region = joined.select("order_id", "status", "region").repartition("region")
    by_region.write.partitionBy("region").parquet(job.output())


def rdd_iterations(job: Any) -> None:
    """A cached pair RDD, joined and reduced again in each of two rounds."""
    rows = job.table("orders").select("user", "order_id").rdd
    links = (
        rows.map(lambda row: (row[0], row[1] % 60_000))
        .groupByKey()
        .mapValues(list)
        .cache()
    )
    ranks = links.mapValues(lambda _: 1.0)
    for _ in range(2):
        shares = links.join(ranks).flatMap(
            lambda kv: [(to, kv[1][1] / len(kv[1][0])) for to in kv[1][0]]
        )
        ranks = shares.reduceByKey(add)
    ranks.saveAsTextFile(job.output())
