"""Two scripts on TPC-H's tables, and changes to each such as a pull request makes."""

from typing import Any

import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F


def recent_lines(job: Any) -> DataFrame:
    lines = job.table("lineitem").where("l_shipdate >= date '1997-01-01'")
    return lines.select("l_orderkey", "l_partkey", "l_extendedprice", "l_shipmode")


def with_orders(job: Any, lines: DataFrame) -> DataFrame:
    orders = job.table("orders").select("o_orderkey", "o_custkey", "o_orderpriority")
    return lines.join(orders, F.col("l_orderkey") == F.col("o_orderkey"))


def totals(sales: DataFrame) -> DataFrame:
    return sales.groupBy("o_custkey", "l_shipmode").agg(
        F.sum("l_extendedprice").alias("revenue")
    )


def revenue(job: Any) -> None:
    job.write(totals(with_orders(job, recent_lines(job))))


def revenue_udf(job: Any) -> None:
    lower = F.udf(lambda mode: mode.lower())
    lines = recent_lines(job).withColumn("l_shipmode", lower("l_shipmode"))
    job.write(totals(with_orders(job, lines)))


def revenue_count(job: Any) -> None:
    result = totals(with_orders(job, recent_lines(job)))
    print(result.count())
    job.write(result)


def revenue_distinct(job: Any) -> None:
    job.write(totals(with_orders(job, recent_lines(job).distinct())))


def revenue_renamed(job: Any) -> None:
    result = totals(with_orders(job, recent_lines(job)))
    job.write(
        result.toDF("customer", "mode", "sales").withColumn("source", F.lit("tpch"))
    )


def revenue_all_years(job: Any) -> None:
    lines = job.table("lineitem").select("l_orderkey", "l_extendedprice", "l_shipmode")
    job.write(totals(with_orders(job, lines)))


def revenue_builtin(job: Any) -> None:
    lines = recent_lines(job).withColumn("l_extendedprice", F.abs("l_extendedprice"))
    job.write(totals(with_orders(job, lines)))


def revenue_union(job: Any) -> None:
    recent = recent_lines(job)
    older = job.table("lineitem").where("l_shipdate < date '1997-01-01'")
    job.write(totals(with_orders(job, recent.union(older.select(recent.columns)))))


def revenue_lookup(job: Any) -> None:
    speeds = job.spark.createDataFrame(
        [("AIR", "fast"), ("SHIP", "slow")], "mode string, speed string"
    )
    lines = recent_lines(job).join(
        F.broadcast(speeds), F.col("l_shipmode") == F.col("mode"), "left"
    )
    job.write(
        totals(
            with_orders(
                job, lines.withColumn("l_shipmode", F.coalesce("speed", "l_shipmode"))
            )
        )
    )


def revenue_self_join(job: Any) -> None:
    other = job.table("lineitem").select(F.col("l_orderkey").alias("k2"), "l_quantity")
    lines = recent_lines(job).join(other, F.col("l_orderkey") == F.col("k2"))
    weighted = F.col("l_extendedprice") * F.col("l_quantity")
    job.write(totals(with_orders(job, lines.withColumn("l_extendedprice", weighted))))


def revenue_regrouped(job: Any) -> None:
    job.write(
        with_orders(job, recent_lines(job))
        .groupBy("l_shipmode")
        .sum("l_extendedprice")
        .toDF("mode", "revenue")
    )


def revenue_loop(job: Any) -> None:
    result = totals(with_orders(job, recent_lines(job)))
    for copy in range(4):
        job.write(result, f"out{copy}")


def clean_orders(job: Any) -> DataFrame:
    orders = job.table("orders").where("o_orderstatus <> 'P'")
    return orders.withColumn("o_comment", F.trim("o_comment"))


def export(job: Any) -> None:
    job.write(clean_orders(job))


def export_sorted(job: Any) -> None:
    job.write(clean_orders(job).orderBy("o_custkey"))


def export_json(job: Any) -> None:
    clean_orders(job).write.json(job.output())


def export_window(job: Any) -> None:
    nth = F.row_number().over(Window.partitionBy("o_custkey").orderBy("o_orderdate"))
    job.write(clean_orders(job).withColumn("nth", nth))


def export_pandas(job: Any) -> None:
    def titled(text: pd.Series) -> pd.Series:
        return text.str.title()

    title = F.pandas_udf(titled, "string")
    job.write(clean_orders(job).withColumn("o_comment", title("o_comment")))


def export_one_file(job: Any) -> None:
    job.write(clean_orders(job).coalesce(1))


def export_peek(job: Any) -> None:
    orders = clean_orders(job)
    orders.limit(5).collect()
    job.write(orders)


def export_collect(job: Any) -> None:
    orders = clean_orders(job)
    orders.collect()
    job.write(orders)


def export_stamped(job: Any) -> None:
    job.write(clean_orders(job).withColumn("loaded", F.current_date()))


def empty_join(job: Any) -> None:
    """As when two tables are sampled apart."""
    lines = recent_lines(job).withColumn("l_orderkey", -F.col("l_orderkey"))
    job.write(totals(with_orders(job, lines)))
