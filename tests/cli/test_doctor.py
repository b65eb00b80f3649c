import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from support.program import PROGRAM, has_sandbox, skip_without_sandbox

LACKING = {
    "INSPAN_FFMPEG_DIR": "/nonexistent",
    "INSPAN_GDAL_LIBRARY": "absent",
    "INSPAN_LASZIP_LIBRARY": "absent",
    "INSPAN_HEIF_LIBRARY": "absent",
    "INSPAN_ONNXRUNTIME_LIBRARY": "absent",
    "INSPAN_LAPACK_LIBRARY": "absent",
    "INSPAN_TESSERACT_LIBRARY": "absent",
    "INSPAN_CASCADE_DIR": "/nonexistent",
    "INSPAN_OPENCL_LIBRARY": "absent",
    "INSPAN_NVRTC_LIBRARY": "none",
    "INSPAN_BWRAP": "/nonexistent/bwrap",
    "CONDA_PREFIX": "",
}


def checks_of(cli_json, **variables):
    return {it["name"]: it for it in cli_json("doctor", env=os.environ | variables)["checks"]}


def test_it_gives_the_versions_that_the_libraries_own_programs_do(cli_json):
    checks = checks_of(cli_json)
    for name, command in {
        "FFmpeg": ["ffmpeg", "-version"],
        "GDAL": ["gdalinfo", "--version"],
        "libcurl": ["curl", "--version"],
    }.items():
        version = re.search(r"\d+\.\d+", subprocess.check_output(command, text=True))[0]
        assert version in checks[name]["detail"]
    for name in "CPU", "OpenCL", "Tesseract", "cascades":
        assert (checks[name]["found"], checks[name]["remedy"]) == (True, "")
    assert "2 devices" in checks["OpenCL"]["detail"]
    assert checks["sandbox"]["found"] == has_sandbox()


def test_all_that_is_missing_has_a_remedy_and_fits_one_screen(cli, cli_json):
    checks = checks_of(cli_json, **LACKING)
    assert {name for name, check in checks.items() if check["found"]} == {"CPU", "libcurl"}
    assert all(check["found"] or check["remedy"] for check in checks.values())
    for name in "FFmpeg", "GDAL", "LAPACK", "Tesseract", "cascades", "NVRTC", "sandbox":
        assert "unset INSPAN_" in checks[name]["remedy"]
    assert len(cli("doctor", env=os.environ | LACKING).stdout.splitlines()) <= 34


@pytest.mark.parametrize(
    ("os_release", "gdal", "sandbox"),
    [
        ('ID=debian\nVERSION_ID="13"\n', "apt-get install gdal-bin", "apt-get"),
        ('ID=ubuntu\nID_LIKE=debian\nVERSION_ID="22.04"\n', "apt-get install gdal-bin", "conda"),
        ('ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\n', "apt-get install gdal-bin", "apt-get"),
        ('ID="rocky"\nID_LIKE="rhel centos fedora"\n', "dnf install gdal-libs", "dnf"),
        ("# A comment\n\nID='manjaro'\nID_LIKE=arch", "pacman -S gdal", "pacman"),
        ("", "conda install -c conda-forge libgdal-core", "conda"),
    ],
)
def test_the_command_is_that_of_the_system(os_release, gdal, sandbox, tmp_path):
    skip_without_sandbox()
    (tmp_path / "os-release").write_text(os_release)
    place = Path("/etc/os-release").resolve()
    disguise = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", tmp_path / "os-release", place]
    text = subprocess.check_output(
        [*disguise, PROGRAM, "doctor"], env=os.environ | LACKING, text=True
    )
    assert gdal in text
    assert sandbox in text.splitlines()[-1]


def test_what_a_conda_environment_holds_is_found(cli_json, tmp_path):
    assert (
        "conda install"
        in checks_of(cli_json, **LACKING | {"CONDA_PREFIX": str(tmp_path)})["GDAL"]["remedy"]
    )

    for folder in "bin", "lib", "conda-meta":
        (tmp_path / folder).mkdir()
    shutil.copy(PROGRAM, tmp_path / "bin")
    for library in Path(checks_of(cli_json)["GDAL"]["detail"].split(" in ")[1]).glob(
        "libgdal.so.*"
    ):
        (tmp_path / "lib" / library.name).symlink_to(library)
    text = subprocess.check_output([tmp_path / "bin/inspan", "doctor"], text=True)
    assert re.search(f"GDAL .* in {tmp_path}/lib\n", text)


def test_the_library_of_another_packages_wheel_is_found(cli_json, tmp_path):
    folder = tmp_path / "nvidia/cuda_nvrtc"
    folder.mkdir(parents=True)
    (folder / "lib").symlink_to(Path(sysconfig.get_path("purelib"), "nvidia/cu13/lib"))
    found = checks_of(cli_json, PYTHONPATH=str(tmp_path), CUDA_HOME=str(tmp_path))["NVRTC"]
    assert found["found"]
    assert re.match(r"1\d\.\d+ in /", found["detail"])
