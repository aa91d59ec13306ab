"""Times a default sweep, and one of every type and 2 to 299 workers, beside Spark's replay of the log.

It needs pyspark. Spark reads the log unpacked, and the start of its JVM is left out.
"""

import argparse
import tempfile
from pathlib import Path

from generate import unpack
from measure import compare, process, spark_replay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gluesim", type=Path)
    parser.add_argument("log", type=Path, help="an event log, compressed with zstd")
    arguments = parser.parse_args()
    space = ["--worker-type", "all", "--workers", "2..299", "--format", "json"]
    command = [arguments.gluesim.resolve(), "sweep", arguments.log]
    sweep, wide_sweep = process(command), process([*command, *space])

    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "plain")
        plain.write_bytes(unpack(arguments.log))
        replay = spark_replay(plain)
        compare("sweep / Spark's first replay", sweep, replay, 1, 1)
        compare("sweep / replay in a warm JVM", sweep, replay, 5, 1)
        compare("wide sweep / the same", wide_sweep, replay, 5, 1)


if __name__ == "__main__":
    main()
