"""Installs sections of an INI file of conda-forge's packages: conda.py FILE SECTION..."""

import asyncio
import configparser
import os
import shutil
import sys
from datetime import datetime
from pathlib import Path

import rattler

CHANNELS = ["conda-forge"]


async def newest(spec: str, until: datetime | None) -> rattler.RepoDataRecord:
    found = await rattler.Gateway().query(
        CHANNELS, [rattler.Subdir.current(), "noarch"], [spec], recursive=False
    )
    builds = [
        record
        for records in found
        for record in records
        if until is None or record.timestamp is None or record.timestamp <= until
    ]
    if not builds:
        sys.exit(f"conda-forge has no {spec}")
    return max(builds, key=lambda record: (record.version, record.build_number, record.file_name))


async def install(section: configparser.SectionProxy) -> None:
    prefix = Path("build/conda", section.name).absolute()
    stamp, wanted = prefix / "installed", repr(dict(section))
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing conda-forge's packages into build/conda/{section.name}", flush=True)

    def specs(key: str) -> list[str]:
        platform = rattler.Subdir.current()
        words = f"{section.get(key, '')} {section.get(f'{key}.{platform}', '')}"
        return words.format(platform=platform).split()

    day = section.get("until")
    until = datetime.fromisoformat(f"{day}T00:00+00:00") if day else None
    records = await rattler.solve(
        CHANNELS,
        specs("packages"),
        virtual_packages=rattler.VirtualPackage.detect(),
        exclude_newer=until,
    )
    records += [await newest(spec, until) for spec in specs("alone")]
    shutil.rmtree(prefix, ignore_errors=True)
    await rattler.install(
        records, prefix, show_progress=False, alternative_target_prefix=section.get("stated_prefix")
    )
    stamp.write_text(wanted)


def main(file: str, *names: str) -> None:
    sections = configparser.ConfigParser()
    sections.read_string(Path(file).read_text())
    for name in names or sections.sections():
        asyncio.run(install(sections[name]))


if __name__ == "__main__":
    main(*sys.argv[1:])
    # A thread of rattler's may abort a Python that is shutting down (pyo3-async-runtimes 40).
    os._exit(0)
