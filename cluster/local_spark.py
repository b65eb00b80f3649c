"""Starts a standalone Spark master and two workers on loopback, and finds faces in videos there.

Usage: ./run spark [VIDEO...]
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

import inspan.spark
from daemons import EXAMPLE_VIDEO, LIGHT_JVM, LOOPBACK, Daemons, free_ports, is_listening

WORKERS = 2


@contextlib.contextmanager
def local_cluster() -> Iterator[tuple[SparkSession, Daemons]]:
    """The workers share this machine's cores."""
    home = Path(pyspark.__file__).parent
    cores = max(1, len(os.sched_getaffinity(0)) // WORKERS)
    (port,) = free_ports(1)
    url = f"spark://{LOOPBACK}:{port}"
    os.environ.update(SPARK_LOCAL_IP=LOOPBACK, PYSPARK_PYTHON=sys.executable)
    options = " ".join([*LIGHT_JVM, "-Dspark.master.rest.enabled=false"])
    environment = {"SPARK_HOME": str(home), "SPARK_DAEMON_JAVA_OPTS": options}
    with tempfile.TemporaryDirectory() as folder, Daemons(Path(folder), environment) as daemons:

        def start(name: str, main: str, *words: object) -> None:
            command = [home / "bin/spark-class", f"org.apache.spark.deploy.{main}"]
            daemons.start(name, [*command, "--host", LOOPBACK, "--webui-port", 0, *words])

        start("master", "master.Master", "--port", port)
        daemons.wait_for("a master", lambda: is_listening(port))
        for name in (f"worker-{at}" for at in range(WORKERS)):
            start(
                name,
                "worker.Worker",
                "--cores",
                cores,
                "--memory",
                "1g",
                "--work-dir",
                f"{folder}/{name}",
                url,
            )
        settings: dict[str, str | int | float | bool | None] = {
            "spark.driver.host": LOOPBACK,
            "spark.default.parallelism": WORKERS * cores,
            "spark.executor.extraJavaOptions": " ".join(LIGHT_JVM),
            "spark.driver.extraJavaOptions": " ".join(LIGHT_JVM),
            "spark.local.dir": folder,
            "spark.sql.warehouse.dir": folder,
            "spark.log.level": "ERROR",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
        }
        with (
            SparkSession.builder.master(url)
            .appName("inspan")
            .config(map=settings)
            .getOrCreate() as spark
        ):
            tracker = spark.sparkContext._jsc.sc().statusTracker()
            daemons.wait_for("the executors", lambda: len(tracker.getExecutorInfos()) > WORKERS)
            yield spark, daemons


def main(videos: list[str]) -> int:
    print(f"Starting a master and {WORKERS} workers", flush=True)
    with local_cluster() as (spark, _):
        results = inspan.spark.detect(spark, videos, cascade="face", min_size=40)
    for video, found in zip(videos, results, strict=True):
        print(f"{video}: {found.processed} frames", *found.warnings, sep="\n  warning: ")
        for track in found.tracks or []:
            print(f"  {track.first_time:6.2f} to {track.last_time:6.2f} s at {track.box.tolist()}")
    return 0 if all(found.complete for found in results) else 3


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [str(EXAMPLE_VIDEO)]))
