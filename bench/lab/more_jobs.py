"""Six more jobs, each with a plan shape that no other lab job has."""

from typing import Any

from pyspark.sql import Window
from pyspark.sql import functions as F

EVENT_SCHEMA = "user long, ts long, kind string, value double, token string"


def inferred_csv(job: Any) -> None:
    """One large CSV file, scanned once for its schema, then cut into a fixed number of files."""
    events = job.spark.read.csv(job.input("events_csv"), header=True, inferSchema=True)
    job.write(events.where("kind = 'buy'").repartition(6))


def self_join(job: Any) -> None:
    """An aggregate joined back onto its own table, then the top rows."""
    sales = job.table("sales").select("order_id", "store", "amount")
    totals = sales.groupBy("order_id").agg(F.sum("amount").alias("total"))
    shares = sales.join(totals, "order_id").select(
        "store", (F.col("amount") / F.col("total")).alias("share")
    )
    job.write(shares.orderBy(F.desc("share")).limit(100))


def late_broadcast(job: Any) -> None:
    """A filter leaves one side so small that AQE turns the join into a broadcast."""
    few = (
        job.table("customers")
        .where("region = 3 and user < 12000")
        .select("user", "region")
    )
    job.write(job.table("orders").join(few, "user").groupBy("status").count())


def ranked_by_store(job: Any) -> None:
    """A window over forty keys."""
    order = Window.partitionBy("store").orderBy("day")
    sales = job.table("sales").select("store", "day", "amount")
    job.write(sales.withColumn("running", F.sum("amount").over(order)))


def sorted_events(job: Any) -> None:
    """An anti join with a hot key, then a global sort of its result."""
    known = job.table("customers").where("region > 2").select("user")
    events = job.table("events").select("user", "ts", "kind")
    job.write(events.join(known, "user", "left_anti").orderBy("ts"))


def count_then_write(job: Any) -> None:
    """The same shuffle computed twice, since nothing is cached, and written to a few files."""
    orders = job.table("orders").select("user", "status").distinct()
    orders.count()
    job.write(orders.coalesce(4))
