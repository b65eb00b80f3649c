"""The console, in headless Chromium."""

import base64
import io
import json
import re
import shutil
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import inspan
from support.detection import MEGAMIND
from support.images import as_npy, as_tiff, column_40, opened, saved
from support.program import ENDLESS, SAMPLES, Server, add_key, skip_without_sandbox
from support.scenes import card_scene, photograph, plate_scene
from support.structures import CYTOCHROMES
from support.terrain import hills, scattered, write_ascii_grid

MARKUP = "<img src=x onerror=alert(1)>"
DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files)
    dataTransfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("LD_PRELOAD", raising=False)  # Chromium does not run under a sanitizer.
        with sync_playwright() as playwright:
            expect.set_options(timeout=60_000)
            yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_console(browser):
    """Fails the test on any script error, dialog, or request that leaves the server."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    problems = []

    def go(server):
        own = (server.url, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog))
        page.on(
            "console", lambda line: "Security Policy" in line.text and problems.append(line.text)
        )
        page.goto(server.url)
        return page

    yield go
    page.close()
    assert problems == []


def drop(page, files):
    page.evaluate(DROP, [[name, base64.b64encode(one).decode()] for name, one in files.items()])


def fill(page, section, **values):
    page.locator("summary", has_text=section).evaluate("it => it.parentElement.open = true")
    for name, value in values.items():
        control = page.locator(f"[name='{name}']:not([type=file])")
        is_select = control.evaluate("it => it.tagName") == "SELECT"
        control.select_option(value) if is_select else control.fill(value)


def run(page):
    """Playwright waits until the button is ready again."""
    page.locator("#run").click()


def download(page, name):
    with page.expect_download() as coming:
        page.get_by_text(f"Download {name}", exact=True).click()
    assert coming.value.suggested_filename == name
    return coming.value.path().read_bytes()


def sign_in(page, key):
    page.locator("#key").fill(key)
    page.keyboard.press("Enter")


def pick(page, name):
    page.locator("nav").get_by_role("button", name=name, exact=True).click()


def test_a_dropped_photograph_gives_its_picture_and_table(open_console):
    photo = SAMPLES / "sudoku.png"
    lines = inspan.hough(photo, angles=360).lines
    with Server() as server:
        page = open_console(server)
        expect(page.locator("#name")).to_have_text("hough")
        drop(page, {photo.name: photo.read_bytes()})
        page.get_by_text("Parameters").click()
        page.locator("[name=angles]").fill("360")
        run(page)
        rows = page.locator("table").first.locator("tbody tr")
        expect(rows).to_have_count(len(lines))
        expect(rows.first.locator("td").last).to_have_text(f"{lines[0, 2]:.0f}")
        expect(page.locator("#result img")).to_have_js_property("naturalWidth", 558)
        expect(page.locator("#devices")).to_contain_text(re.compile(r"0( of \d+)? tokens held"))

        pick(page, "eval")
        page.locator("textarea").fill("sum(a)")
        drop(page, {"a.npy": as_npy(lines[:, 2])})
        run(page)
        expect(page.locator("#result dd").first).to_have_text(f"{lines[:, 2].sum():.0f}")


def test_the_vision_pipelines_take_their_several_images(open_console, server):
    def files(*images):
        return [
            {"name": "a.png", "mimeType": "image/png", "buffer": saved(one, "PNG")}
            for one in images
        ]

    page = open_console(server)
    pick(page, "stitch")
    parts = [photograph("aero1.jpg")[:, left : left + 220] for left in (0, 140, 280, 420)]
    for name, images in ("left", parts[:1]), ("right", parts[1:2]), ("more", parts[2:]):
        page.locator(f"[name={name}]").set_input_files(files(*images))
    run(page)
    expect(page.locator("#result img")).to_have_js_property("naturalWidth", 640)

    pick(page, "card")
    image, background, _ = card_scene(1, (320, 240))
    page.locator("[name=image]").set_input_files(files(image))
    page.get_by_text("Parameters").click()
    page.locator("[name=background]").set_input_files(files(background))
    run(page)
    expect(page.locator("#result h3")).to_have_text(["cards 1 record, 4 rows"])

    pick(page, "plates")
    image, text, _ = plate_scene(1)
    page.locator("[name=image]").set_input_files(files(image))
    run(page)
    expect(page.locator("#result td").first).to_have_text(text)


@pytest.mark.parametrize("name", ["clip.MTS", "clip"])
def test_a_video_gives_only_the_blurred_video_whatever_its_name(open_console, server, name):
    page = open_console(server)
    pick(page, "detect")
    drop(page, {name: MEGAMIND.read_bytes()})
    fill(page, "Parameters", end="0.3", cascade="face_lbp")
    fill(page, "Outputs", blurred="file", crops="file")
    run(page)
    expect(page.locator("#result video")).to_have_js_property("videoWidth", 720)
    expect(page.locator("figcaption").first).to_contain_text("blurred The image or video with")
    expect(page.locator("#result h3").first).to_contain_text("frames")
    assert download(page, "clip-blurred.mp4")[4:8] == b"ftyp"
    with zipfile.ZipFile(io.BytesIO(download(page, "clip-crops.zip"))) as crops:
        assert crops.testzip() is None
        assert len(crops.namelist()) > 2


def test_each_kind_of_output_is_a_file_to_download(open_console, server, tmp_path):
    page = open_console(server)
    pick(page, "trend")
    write_ascii_grid(tmp_path / "hills.asc", hills())
    drop(page, {"hills.asc": (tmp_path / "hills.asc").read_bytes()})
    fill(page, "Outputs", residual="file")
    run(page)
    fit = inspan.trend(tmp_path / "hills.asc", residual=tmp_path / "residual.tif")
    assert download(page, "hills-residual.tif") == (tmp_path / "residual.tif").read_bytes()
    assert json.loads(download(page, "hills-model.json")) == json.loads(fit.model)
    table = np.loadtxt(io.BytesIO(download(page, "hills-coefficients.csv")), delimiter=",")
    assert np.array_equal(table, fit.coefficients)

    pick(page, "align")
    chains = [CYTOCHROMES / name for name in ("d1cih__.pdb.gz", "d1crj__.pdb.gz")]
    drop(page, {"one.pdb": chains[0].read_bytes(), "other.pdb": chains[1].read_bytes()})
    fill(page, "Outputs", superposed=".pdb")
    run(page)
    inspan.align(*chains, superposed=tmp_path / "moved.pdb")
    assert download(page, "one-superposed.pdb") == (tmp_path / "moved.pdb").read_bytes()

    pick(page, "eval")
    drop(page, {"my-photo.png": saved(column_40(), "PNG")})
    drop(page, {"2.npy": as_npy(np.uint8(255))})
    page.locator("textarea").fill("_2 - my_photo")
    for format, read in (".npy", lambda file: np.load(io.BytesIO(file))), (".png", opened):
        fill(page, "Outputs", **{"value.as": format})
        run(page)
        assert np.array_equal(read(download(page, f"eval-value{format}")), 255 - column_40())


def test_many_files_give_one_table_and_one_archive(open_console, server):
    page = open_console(server)
    pick(page, "hough")
    line = saved(column_40(), "PNG")
    drop(page, {"=one.png": line, "bad.png": b"words", "ünï.png": line})
    run(page)
    expect(page.locator("#subject")).to_have_text("2 done, 1 failed")
    expect(page.locator("#result .problem")).to_contain_text("bad.png")
    with zipfile.ZipFile(io.BytesIO(download(page, "results.zip"))) as archive:
        assert {"=one-picture.png", "ünï-picture.png"} < set(archive.namelist())
        assert archive.read("lines.csv").decode().splitlines() == [
            "file,rho,theta,votes",
            "'=one.png,40,0,100",
            "ünï.png,40,0,100",
        ]
        assert archive.read("files.csv").decode().splitlines()[2].startswith("ünï.png,")
        assert "not an image" in archive.read("files.csv").decode().splitlines()[3]
    page.locator("#result summary").last.click()
    expect(page.locator("#result img")).to_be_visible()


def test_a_batch_shows_its_warnings(open_console, server):
    page = open_console(server)
    pick(page, "detect")
    film = MEGAMIND.read_bytes()
    drop(page, {"cut.avi": film[:100_000], "photo.jpg": (SAMPLES / "messi5.jpg").read_bytes()})
    fill(page, "Parameters", cascade="face_lbp", min_size="100")
    run(page)
    expect(page.locator("#result .warning").first).to_contain_text("cut.avi: ")
    assert "complete" in download(page, "files.csv").decode().splitlines()[0]


def test_sending_goes_on_while_another_job_is_looked_at(open_console):
    with Server("--workers", 1, "--queue", 1) as server:
        server.wait(server.submit("eval", {"expression": "6 * 7"}))
        blocker = server.wait(server.submit("eval", ENDLESS), ["running"])["id"]
        page = open_console(server)
        pick(page, "grey")
        drop(page, {f"{name}.png": saved(column_40(), "PNG") for name in "abc"})
        run(page)
        expect(page.locator("#run")).to_have_text("Sending 2 of 3")
        assert page.url.endswith("&unsent=2")
        page.locator("#jobs li", has_text="6 * 7").get_by_role("button", name="Show").click()
        expect(page.locator("#result dd").first).to_have_text("42")
        server.request("DELETE", f"/v1/jobs/{blocker}")
        expect(page.locator("#subject")).to_have_text("3 done, 0 failed")
        page.evaluate("id => location.hash = id", blocker)
        expect(page.locator("#result .problem")).to_have_text("Cancelled")
        expect(page.locator("#name")).to_have_text("eval")


def test_each_raster_gets_its_own_sidecars_and_points_a_table(open_console, server):
    page = open_console(server)
    pick(page, "trend")
    raster = as_tiff(hills())
    worlds = {f"dem.{year}.tfw": f"1\n0\n0\n-1\n{year}\n0\n".encode() for year in (1000, 2000)}
    drop(page, {"dem.1000.tif": raster} | worlds)
    run(page)
    expect(page.locator("#result .problem")).to_contain_text("dem.2000.tfw has the name of no")
    drop(page, {"dem.1000.tif": raster, "dem.2000.tif": raster} | worlds)
    run(page)
    rows = download(page, "origin.csv").decode().splitlines()
    assert [rows[0], rows[2]] == ["dem.1000.tif,1039.5", "dem.2000.tif,2039.5"]

    drop(page, {"points.csv": "\n".join(",".join(map(str, row)) for row in scattered(99)).encode()})
    fill(page, "Outputs", residual="file")
    run(page)
    assert len(download(page, "points-residual.csv").splitlines()) == 100


def test_figures_are_exact_and_a_cut_says_so(open_console, server):
    page = open_console(server)
    pick(page, "eval")
    for expression, where, shown in [
        ("1234567.89", "dd", "1234567.89"),
        ("2**62 + 1", "dd", str(2**62 + 1)),
        ("arange(200)", "h3", "value 200 rows"),
        ("ones((201, 31))", "h3", "value 200 of 201 rows, 30 of 31 columns"),
        ("ones((1, 1, 999))", "h3", "value 1 row, long cells cut short"),
    ]:
        page.locator("textarea").fill(expression)
        run(page)
        expect(page.locator(f"#result {where}").first).to_have_text(shown)
    page.locator("textarea").fill("1 +* 2")
    run(page)
    expect(page.locator("#result .problem")).to_have_css("font-family", re.compile("monospace"))


def test_signing_out_leaves_nothing(open_console, tmp_path):
    keys = [add_key(tmp_path, name) for name in ("ada", "bob")]
    with Server(state=tmp_path) as server:
        page = open_console(server)
        for typed, problem in ("wrong", "not one of this server's"), ("ключ", "no key has"):
            sign_in(page, typed)
            expect(page.locator("#sign-in-problem")).to_contain_text(problem)
        sign_in(page, keys[0])
        pick(page, "eval")
        expect(page.get_by_text("needs a key")).to_be_hidden()
        page.locator("textarea").fill("4000 + 321")
        run(page)
        expect(page.locator("#result dd").first).to_have_text("4321")
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("#key")).to_be_visible()
        assert page.evaluate("[sessionStorage.length, localStorage.length, location.hash]") == [
            0,
            0,
            "",
        ]
        sign_in(page, keys[1])
        expect(page.locator("#connection")).to_contain_text("bob")
        pick(page, "eval")
        expect(page.locator("textarea")).to_have_value("")
        assert "321" not in page.content()


def test_the_list_reaches_every_job_and_keeps_its_focus(open_console):
    with Server() as server:
        client = inspan.connect(server.url)
        client.submit(inspan.hough, SAMPLES / "sudoku.png", picture=True).result()
        for number in range(30):
            server.wait(server.submit("eval", {"expression": f"{number} + 1"}))
        id = server.submit("eval", ENDLESS | {"devices": "opencl:0"})
        page = open_console(server)
        expect(page.locator("#devices")).to_contain_text("eval/reduce")
        cancel = page.get_by_role("button", name="Cancel")
        cancel.focus()
        server.submit("eval", {"expression": "6 * 7"})
        expect(page.locator("#jobs .input").first).to_have_text("6 * 7")
        expect(cancel).to_be_focused()
        page.keyboard.press("Enter")
        assert server.wait(id)["state"] == "cancelled"

        page.get_by_role("button", name="Older").click()
        oldest = page.locator("#jobs li", has_text="sudoku.png")
        oldest.get_by_role("button", name="Show").click()
        assert np.load(io.BytesIO(download(page, "sudoku-picture.npy"))).shape == (563, 558, 3)
        oldest.get_by_role("button", name="Delete").click()
        expect(oldest).to_have_count(0)


def test_a_job_is_followed_through_a_reload_and_a_restart(open_console, tmp_path):
    with Server("--workers", 1, state=tmp_path) as server:
        blocker = server.submit("eval", ENDLESS)
        page = open_console(server)
        pick(page, "eval")
        page.locator("textarea").fill("6 * 7")
        page.locator("#run").dblclick()
        expect(page.locator("#result")).to_contain_text("6 * 7: queued, number 1")
        page.reload()
        expect(page.locator("#result")).to_contain_text("6 * 7: queued, number 1")
        assert len(server.request("GET", "/v1/jobs")[1]["jobs"]) == 2
        server.kill()
    expect(page.locator("#result")).to_contain_text("trying again")
    with Server("--port", server.port, state=tmp_path) as server:
        expect(page.locator("#result dd").first).to_have_text("42")
        server.request("DELETE", f"/v1/jobs/{blocker}")


def test_on_a_phone_and_by_keyboard(open_console, server):
    page = open_console(server)
    page.set_viewport_size({"width": 390, "height": 700})
    expect(page.locator("#name")).to_have_text("hough")
    assert page.locator("header").bounding_box()["height"] < 120

    def tab_to(selector):
        for _ in range(99):
            page.keyboard.press("Tab")
            if page.evaluate("it => document.activeElement.matches(it)", selector):
                return
        pytest.fail(f"{selector} cannot be reached")

    page.on("filechooser", lambda _: None)  # Playwright takes a moment to start catching them.
    tab_to("[type=file]")
    with page.expect_file_chooser() as choosing:
        page.keyboard.press("Enter")
    choosing.value.set_files(SAMPLES / "sudoku.png")
    tab_to("summary")
    page.keyboard.press("Enter")
    tab_to("[name=angles]")
    page.keyboard.type("90")
    pick(page, "hough")
    expect(page.locator("[name=angles]")).to_have_value("90")
    tab_to("#run")
    page.keyboard.press("Enter")
    expect(page.locator("#result img")).to_be_in_viewport()
    expect(page.locator("#result-title")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_dropped_files_find_their_fields(open_console, server):
    def held(name):
        return page.locator(".drop", has=page.locator(f"[name={name}]")).locator("output")

    page = open_console(server)
    pick(page, "align")
    for name in "one.pdb", "other.pdb":
        drop(page, {name: b""})
    expect(held("query")).to_have_text(["one.pdb"])
    expect(held("target")).to_have_text(["other.pdb"])
    pick(page, "rmsd")
    for name in "one.pdb", "other.pdb":
        drop(page, {name: b""})
    expect(held("structures")).to_have_text(["one.pdb", "other.pdb"])

    pick(page, "search")
    drop(page, dict.fromkeys(["all.index", "one.cif", "other.cif"], b""))
    expect(held("query")).to_have_text(["one.cif", "other.cif"])
    expect(held("index")).to_have_text(["all.index"])
    pick(page, "eval")
    drop(page, dict.fromkeys(["x-1.npy", "x.1.npy"], b""))
    names = page.locator(".files input").evaluate_all("all => all.map(it => it.value)")
    assert names == ["x_1", "x_1_"]

    pick(page, "detect")
    drop(page, {"messi.jpg": (SAMPLES / "messi5.jpg").read_bytes()})
    page.locator("[name=cascade][type=file]").set_input_files(
        {"name": "own.xml", "mimeType": "text/xml", "buffer": b"<no cascade"}
    )
    run(page)
    expect(page.locator("#result .problem")).to_contain_text("own.xml")


def test_a_kernel_gets_its_form_from_its_schema(open_console):
    skip_without_sandbox()
    with Server("--kernels") as server:
        kernel = inspan.Kernel(
            "x: float32[n], a: float32 = 2 -> y: float32[n]", "a * x", name="times"
        )
        inspan.connect(server.url).register(kernel)
        page = open_console(server)
        pick(page, "times")
        drop(page, {"in.npy": as_npy(np.float32([1, 2]))})
        fill(page, "Parameters", a="3")
        fill(page, "Outputs", **{"y.as": ".npy"})
        run(page)
        assert np.load(io.BytesIO(download(page, "in-y.npy"))).tolist() == [3, 6]


def test_users_text_stays_text(open_console, server):
    page = open_console(server)
    expect(page.locator("#name")).to_have_text("hough")
    drop(page, {MARKUP: b"no image"})
    run(page)
    expect(page.locator("#result .problem")).to_contain_text(MARKUP)
    expect(page.locator("output")).to_have_text(MARKUP)

    pick(page, "index")
    files = {"good.pdb.gz": (CYTOCHROMES / "d1cih__.pdb.gz").read_bytes(), MARKUP: b"words"}
    page.locator("[name=structures]").set_input_files(
        [
            {"name": name, "mimeType": "text/plain", "buffer": contents}
            for name, contents in files.items()
        ]
    )
    run(page)
    expect(page.locator("td").first).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
