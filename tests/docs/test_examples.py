"""Runs each page's examples in order, on stand-ins for their files, devices and servers."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

import inspan
from docs.blocks import PAGES, blocks_of
from docs.stand_ins import CPP_VALUES, JAVA_VALUES, python_values, write_files
from support.networks import install_red_finder
from support.program import BUILD, PROGRAM, ROOT, SANITIZED, Server, has_sandbox

pytestmark = pytest.mark.skipif(SANITIZED, reason="they repeat what other tests do there")
# These build, download, install or deploy. docs/developing.md says which of them CI runs.
NOT_FOR_A_TEST = re.compile(
    r"(\./run|\.ci/run|sh build|sudo|docker|storm|mvn|pip|tar|cmake|source|python3 -m venv"
    r"|inspan models get)\b"
)
STAND_INS = {
    "cuda:0": "opencl:0",
    "rtsp://camera.local/main": "gate.mp4",
    "/srv/inspan": "state",
    "0.0.0.0": "127.0.0.1",
    " --port 8080": "",
    "inspan selftest": "inspan selftest --quick",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("files"))
    return folder


@pytest.fixture(scope="module")
def host():
    with Server(*["--kernels"] * has_sandbox()) as running:
        yield running


@pytest.fixture
def here(files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    install_red_finder(monkeypatch, tmp_path / "networks")
    monkeypatch.setenv("PATH", f"{PROGRAM.parent}:{os.environ['PATH']}")
    return tmp_path


def made_local(code, host):
    for name, stand_in in STAND_INS.items():
        code = code.replace(name, stand_in)
    code = re.sub(r"https://gpus\.example:8080|\$URL", host.url, code)
    code = code.replace("127.0.0.1:8080", f"127.0.0.1:{host.port}")
    assert "://" not in code.replace(host.url, ""), "an address has no stand-in"
    return code


def run_commands(code, host):
    printed = ""
    for line in code.replace("\\\n", "").splitlines():
        if line.startswith("./run "):
            assert f"\n  {line.split()[1]})\n" in (ROOT / "run").read_text()
        if not line or NOT_FOR_A_TEST.match(line):
            continue
        line = made_local(line, host).replace("curl ", "curl --fail-with-body --noproxy '*' ")
        if line.startswith("inspan serve"):
            flags = [word for word in shlex.split(line, comments=True)[2:] if word != "&"]
            state = flags[1] if flags[:1] == ["--state"] else None
            with Server(*flags[2 * bool(state) :], state=state):
                continue
        if "array:ID" in line:
            line = line.replace("array:ID", "array:" + json.loads(printed)["id"])
        done = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True)
        printed = done.stdout.decode(errors="replace")
        assert done.returncode == 0, (line, printed, done.stderr)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks_of(page, "sh", "python", "toml", "json")],
    ids=lambda page: page.name,
)
def test_a_page(page, here, host):
    if page.name == "your-kernels.md" and not has_sandbox():
        pytest.skip("bubblewrap cannot make a sandbox on this machine")
    values = python_values(here) | {"server": inspan.connect(host.url)}
    for language, code in blocks_of(page):
        if language == "sh":
            run_commands(code, host)
        elif language == "python" and page.name != "spark.md":  # test_spark.py has a cluster.
            exec(made_local(code, host), values)
        elif language == "toml":
            (here / "config.toml").write_text(code)
            run_commands("INSPAN_CONFIG=config.toml inspan devices", host)
        elif language == "json":
            assert all(json.loads(line) for line in code.splitlines())


def test_the_cpp(here, host):
    pages = [page for page in PAGES if page.name != "adding-an-operation.md"]
    blocks = [code for page in pages for _, code in blocks_of(page, "cpp")]
    body = "".join("{\n" + re.sub("#include.*", "", code) + "}\n" for code in blocks)
    source = f"#include <inspan/inspan.h>\nint main() {{{CPP_VALUES}{made_local(body, host)}}}"
    (here / "main.cpp").write_text(source)
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-linspan"]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, "-std=c++20", f"-I{ROOT}/include", "main.cpp", *library], check=True)
    assert subprocess.run(["./a.out"]).returncode == 0


def test_the_java(here, host):
    body = "".join(code for page in PAGES for _, code in blocks_of(page, "java"))
    (here / "Main.java").write_text(
        "import inspan.*; import java.nio.file.Path; class Main {"
        f"public static void main(String[] words) throws Exception {{{JAVA_VALUES}{body}}}}}"
    )
    jars = BUILD / "java/client"
    subprocess.run(["java", "-cp", f"{jars}/inspan.jar:{jars}/lib/*", "Main.java"], check=True)
    assert inspan.read_image("lines.png").shape == inspan.read_image("photo.jpg").shape


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text(), re.M) if anchor else [""]
        anchors = [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
        assert anchor in anchors, f"{target}#{anchor}"
