"""Eight more jobs, of kinds that ETL scripts often have and the other lab jobs lack."""

from typing import Any

from pyspark.sql import functions as F

EVENT_SCHEMA = "user long, ts long, kind string, value double, token string"


def staged_table(job: Any) -> None:
    """Writes a staging table and reads it back, so that the files that it scans follow the cluster."""
    job.write(job.table("orders").dropDuplicates(["order_id"]), "staging")
    staged = job.spark.read.parquet(job.output("staging"))
    job.write(staged.groupBy("user").agg(F.max("note").alias("note")))


def join_chain(job: Any) -> None:
    """Three tables that are too large to broadcast, joined on different keys."""
    sales = job.table("sales").select("order_id", "amount")
    orders = job.table("orders").select("order_id", "user")
    joined = sales.join(orders, "order_id").join(job.table("customers"), "user")
    job.write(joined.select("name", "amount"))


def above_average(job: Any) -> None:
    """A scalar subquery and an IN subquery, in SQL."""
    job.table("sales").createOrReplaceTempView("sales")
    job.table("orders").createOrReplaceTempView("orders")
    query = """select order_id, store from sales
        where amount > (select avg(amount) from sales)
        and order_id in (select order_id from orders where status = 1)"""
    job.write(job.spark.sql(query))


def pivot_report(job: Any) -> None:
    """A pivot, which first collects its values, and a small CSV in one file."""
    events = job.table("events").select("user", "kind", "value")
    wide = events.groupBy((F.col("user") % 5000).alias("cohort")).pivot("kind")
    wide.sum("value").repartition(1).write.csv(job.output())


def exploded_words(job: Any) -> None:
    """A text scan whose rows multiply before an aggregate with many keys."""
    lines = job.spark.read.text(job.input("text"))
    words = lines.select(F.explode(F.split("value", " ")).alias("word"))
    job.write(words.groupBy("word").count().orderBy(F.desc("count")))


def upsert(job: Any) -> None:
    """Changes merged into a table: an anti join and a union, with one input used twice."""
    old = job.table("orders")
    changes = old.where("status = 2").withColumn("status", F.lit(9).cast("long"))
    job.write(old.join(changes, "order_id", "left_anti").unionByName(changes))


def daily_folders(job: Any) -> None:
    """Rows shuffled by a column of fifty values, and written to a folder for each."""
    events = job.table("events").withColumn("day", F.col("ts") % 50)
    events.repartition("day").write.partitionBy("day").parquet(job.output())


def checked_load(job: Any) -> None:
    """A cached join, checked by two small actions before it is written."""
    visits = job.spark.read.csv(job.input("events_csv"), EVENT_SCHEMA, header=True)
    bought = visits.where("kind = 'buy' and user > 0")
    rows = bought.join(job.table("customers"), "user").persist()
    rows.where("value < 0").count()
    rows.groupBy("region").count().collect()
    job.write(rows)
    rows.unpersist()
