"""Lab jobs with the fix that `gluesim explain` suggests, recorded to check the predicted saving."""

from typing import Any

from pyspark.sql import functions as F

EVENT_SCHEMA = "user long, ts long, kind string, value double, token string"


def gzip_csv_split(job: Any) -> None:
    """The same rows, written upstream as gzip files of one split each."""
    events = job.spark.read.csv(
        job.input("events_gz_many"), schema=EVENT_SCHEMA, header=True
    )
    job.write(events.groupBy("user", "kind").agg(F.sum("value").alias("value")))


def no_coalesce(job: Any) -> None:
    sales = job.table("sales").repartition(20, "order_id")
    job.write(sales.select("order_id", "amount", "day"), "wide")
    job.write(job.table("customers").where("region < 6"), "single")


def builtin_function(job: Any) -> None:
    prefix = F.substring("token", 1, 3).alias("prefix")
    job.write(job.table("sales").groupBy(prefix).agg(F.sum("amount").alias("amount")))


def given_schema(job: Any) -> None:
    events = job.spark.read.schema(EVENT_SCHEMA).json(job.input("events_json"))
    job.write(
        events.where("kind != 'error'").withColumn(
            "hour", F.hour(F.from_unixtime("ts"))
        )
    )
