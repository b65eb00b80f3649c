"""Starts ZooKeeper, Nimbus and a supervisor on this machine, and runs a topology to its end."""

import argparse
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from daemons import (
    BUILD,
    EXAMPLE_VIDEO,
    LIGHT_JVM,
    LOOPBACK,
    ROOT,
    Daemons,
    free_ports,
    is_listening,
)

JARS = ROOT / "build/java/storm"
PROGRAM = BUILD / "bin/inspan"
WORKERS = 2
SCRATCH = "INSPAN_STORM_SCRATCH"
# Storm's daemons listen on every address, and run any code that they are sent.
OWN_NETWORK = (
    "bwrap --unshare-net --unshare-pid --die-with-parent --dev-bind / / --proc /proc".split()
)
LOGGING = """<Configuration>
  <Appenders><File name="file" fileName="${sys:storm.log.dir}/${sys:logfile.name}">
    <PatternLayout pattern="%d %p %c{1} %m%n"/></File></Appenders>
  <Loggers><Root level="warn"><AppenderRef ref="file"/></Root></Loggers>
</Configuration>
"""


def start_cluster(daemons: Daemons, home: Path) -> list[object]:
    """Gives the command that starts a class with the cluster's settings."""
    zookeeper, nimbus, supervisor, *slots = free_ports(3 + WORKERS)
    settings = {
        "storm.zookeeper.servers": [LOOPBACK],
        "storm.zookeeper.port": zookeeper,
        "storm.local.hostname": LOOPBACK,
        "storm.local.dir": str(home / "local"),
        "nimbus.seeds": [LOOPBACK],
        "nimbus.thrift.port": nimbus,
        "nimbus.monitor.freq.secs": 2,
        "supervisor.thrift.port": supervisor,
        "supervisor.slots.ports": slots,
        "supervisor.monitor.frequency.secs": 1,
        "worker.childopts": " ".join([*LIGHT_JVM, "-Xmx%HEAP-MEM%m"]),
        "topology.worker.logwriter.childopts": " ".join([*LIGHT_JVM, "-Xmx64m"]),
    }
    for name in "conf", "log4j2":
        (home / name).mkdir()
    (home / "conf/storm.yaml").write_text(json.dumps(settings))
    (home / "log4j2/worker.xml").write_text(LOGGING)
    (home / "lib-worker").symlink_to(JARS / "lib")
    java: list[object] = [
        "java",
        *LIGHT_JVM,
        "-Xmx512m",
        f"-Dstorm.home={home}",
        f"-Dstorm.log.dir={home}",
    ]
    java += ["-cp", f"{JARS}/lib/*:{home}/conf:{JARS}/inspan-storm.jar"]

    (home / "zoo.cfg").write_text(
        f"dataDir=zookeeper\nclientPort={zookeeper}\nclientPortAddress={LOOPBACK}\n"
        "admin.enableServer=false\n"
    )
    server = "org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServerMain"
    daemons.start("zookeeper", [*java, server, "zoo.cfg"])
    daemons.wait_for("ZooKeeper", lambda: is_listening(zookeeper))
    daemons.start("nimbus", [*java, "org.apache.storm.daemon.nimbus.Nimbus"])
    daemons.start("supervisor", [*java, "org.apache.storm.daemon.supervisor.Supervisor"])
    daemons.wait_for("Nimbus", lambda: is_listening(nimbus) and is_listening(supervisor))
    return java


def run_topology(given: argparse.Namespace, parameters: list[str], home: Path) -> int:
    out = given.out.absolute()
    threads = max(1, len(os.sched_getaffinity(0)) // WORKERS)
    flags = ["--out", out, "--program", PROGRAM, "--operation", given.operation, "--nodes", WORKERS]
    flags += ["--threads", threads, "--timeout", given.timeout]
    flags += [] if given.inline else ["--spool", home / "spool"]
    sources = {str(source.absolute()) for source in given.sources}
    print(f"Starting ZooKeeper, Nimbus and a supervisor with {WORKERS} workers", flush=True)
    with Daemons(home, {}) as daemons:
        java = start_cluster(daemons, home)
        main = [f"-Dstorm.jar={JARS}/inspan-storm.jar", "inspan.storm.VideoTopology"]
        daemons.start("submission", [*java, *main, *sorted(sources), *flags, "--", *parameters])
        try:
            daemons.wait_for("a first frame", lambda: any(out.iterdir()))
        except RuntimeError:
            for log in home.glob("worker.log"):
                print(log.read_text(errors="replace")[-5000:], file=sys.stderr)
            raise
        print("The first frame is done", flush=True)
        start = time.monotonic()
        daemons.wait_for("the end", lambda: len(list(out.glob("*.json"))) == len(sources), math.inf)
        print(f"The last followed after {time.monotonic() - start:.1f} s")
    results = {file: json.loads(file.read_text()) for file in sorted(out.glob("*.json"))}
    for file, result in results.items():
        counts = f"{file}: {result['processed']} frames, {len(result['tracks'])} tracks"
        print(counts, *result["warnings"], sep="\n  warning: ")
    return 0 if all(result["complete"] for result in results.values()) else 3


def can_isolate() -> bool:
    return (
        shutil.which("bwrap") is not None
        and subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode == 0
    )


def run_apart(wrapper: list[str], words: list[str]) -> int:
    """Runs this script again, inside the wrapper's command."""
    with tempfile.TemporaryDirectory() as home:
        command = [*wrapper, sys.executable, __file__, *words]
        with subprocess.Popen(command, env=os.environ | {SCRATCH: home}) as inner:
            try:
                return inner.wait()
            finally:
                inner.terminate()


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "./run storm", description=__doc__, epilog="The operation's parameters follow after --"
    )
    parser.add_argument(
        "sources", nargs="*", type=Path, default=[EXAMPLE_VIDEO], help="videos or folders of images"
    )
    parser.add_argument("--out", type=Path, help="a new or empty folder (default: one in build/)")
    parser.add_argument("--operation", choices=["detect", "plates"], default="detect")
    parser.add_argument("--inline", action="store_true", help="frames travel in their tuples")
    parser.add_argument(
        "--timeout", type=int, default=30, help="seconds before a frame is replayed"
    )
    parser.add_argument(
        "--open-ports",
        action="store_true",
        help="use this machine's network, where whoever reaches Storm can run code",
    )
    split = words.index("--") if "--" in words else len(words)
    given, parameters = parser.parse_args(words[:split]), words[split + 1 :]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if SCRATCH in os.environ:
        return run_topology(given, parameters, Path(os.environ[SCRATCH]))

    # Storm would restart a bolt with a wrong parameter for ever.
    with tempfile.TemporaryDirectory() as folder:
        trial = [str(PROGRAM), "bolt", "--operation", given.operation, *parameters]
        handshake = json.dumps({"pidDir": folder}) + "\nend\n"
        if subprocess.run(trial, input=handshake, text=True, stdout=subprocess.DEVNULL).returncode:
            return 2
    if not given.open_ports and not can_isolate():
        parser.error(
            "bubblewrap cannot make a private network here, and Storm runs any code that reaches"
            " its ports; give --open-ports if nobody else can reach this machine"
        )
    out = given.out or Path(tempfile.mkdtemp(prefix="storm-", dir=BUILD))
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        parser.error("--out must be a new or empty folder")
    out.mkdir(parents=True, exist_ok=True)
    wrapper = [] if given.open_ports else OWN_NETWORK
    return run_apart(wrapper, [*words[:split], "--out", str(out), *words[split:]])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
