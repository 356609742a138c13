import io
import shutil
from contextlib import ExitStack
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import roi_writer
from filelock import FileLock
from PIL import Image
from playwright.sync_api import expect
from programs import free_port, serving, wait_for
from samples import png, zipped

import cloudhabit
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.probes.probe import FOREIGN
from cloudhabit.service.settings import MAX_QUICK_JOB_BYTES


class Service:
    """One that can be killed and started again at its address. Until then, no large job can start."""

    def __init__(self, jobs):
        self.jobs, self.port, self.running = jobs, free_port(), ExitStack()
        self.url = f"http://127.0.0.1:{self.port}"
        self.running.enter_context(FileLock(jobs / "runner.lock"))

    def start(self):
        self.client = self.running.enter_context(serving(port=self.port, CLOUDHABIT_JOBS=self.jobs))

    def kill(self):
        self.running.close()


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    service = Service(tmp_path_factory.mktemp("jobs"))
    with service.running:
        service.start()
        yield service


@pytest.fixture
def page(service, new_tab):
    return new_tab(service.url)


@pytest.fixture(scope="module")
def three(demo_data):
    return sorted(demo_data.glob("campaigns/*/*.png"))[:3]


def choose(page, files, field="#file"):
    page.set_input_files(
        field, [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )


def drop(page, paths):
    """As from a file manager, which alone can drop a folder."""
    browser, box = page.context.new_cdp_session(page), page.locator("#drop").bounding_box()
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send(
            "Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data}
        )


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return pd.read_csv(download.value.path())


def job_of(page):
    return f"/v1/jobs/{page.url.partition('#job=')[2]}"


def saved(image, kind):
    image.save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def test_a_sheet_is_outlined_explained_and_downloaded(page, sheet_file):
    rows = cloudhabit.classify(sheet_file)
    choose(page, {"=<b>.png": sheet_file.read_bytes()})
    expect(page.locator("#title")).to_have_text(f"=<b>.png: {len(rows)} frames")
    page.locator("#sheet button").nth(3).click()
    expect(page.locator("#habit")).to_have_text(rows["habit"][3].replace("_", " "))
    expect(page.locator("#size")).to_contain_text(f"{rows['d_max_um'][3]:,.0f} µm across")
    expect(page.locator("#saliency")).to_have_attribute("data-particle", rows["particle_id"][3])
    table = downloaded(page)
    assert (table["habit"].tolist(), table["source"][0]) == (rows["habit"].tolist(), "'=<b>.png")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator("#size").bounding_box()["y"] < page.locator("#sheet").bounding_box()["y"]


def test_every_dropped_file_counts_or_is_named(page, three, tmp_path):
    (tmp_path / "empty <i>.png").touch()
    drop(page, [*three[::-1], shutil.copy(three[0], tmp_path / "copy.png"), tmp_path / "empty <i>.png"])
    rows = cloudhabit.classify(three)
    expect(page.locator("#title")).to_have_text(f"5 files: {len(rows)} frames on 3 sheets")
    expect(page.locator("#notice-list li")).to_have_text(
        [
            "Skipped empty <i>.png: the file is empty; copy it again",
            f"Counted once: copy.png repeats {three[0].name}",
        ]
    )
    page.locator("#sheets button", has_text=three[2].name).click()
    expect(page.locator("#sheet img")).to_have_attribute("alt", three[2].name)
    page.locator("#sheet button").last.click()
    expect(page.locator("#measures")).to_contain_text(rows["particle_id"].iloc[-1])
    assert downloaded(page)["particle_id"].tolist() == rows["particle_id"].tolist()


def test_a_folder_gives_the_rows_of_the_command_line(page, three, tmp_path):
    folder, deep = tmp_path / "2011.05.23", f"a {'long ' * 25}name é"
    for sheet, name in zip(three, ("PK_673.png", "PK_70.png", f"{deep}/PK_70.png"), strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(sheet, folder / name)
    for name in (".DS_Store", "README.md", "labels.csv"):
        (folder / name).write_text("no picture")
    rows = cloudhabit.classify(folder)
    rows["source"] = rows["source"].str.removeprefix(f"{tmp_path}/")
    columns = ["particle_id", "source", "campaign", "habit"]
    for give in (lambda: drop(page, [folder]), lambda: page.set_input_files("#folder", folder)):
        with page.expect_response("**/summary"):
            give()
        assert downloaded(page)[columns].to_numpy().tolist() == rows[columns].to_numpy().tolist()
        expect(page.locator("#notice-list")).to_contain_text("Passed over 1 table: 2011.05.23/labels.csv")


def test_hundreds_of_loose_files_go_as_one_and_can_be_searched(page, tmp_path):
    for number, levels in enumerate(np.random.default_rng(0).integers(0, 256, (501, 8, 8), np.uint8)):
        (tmp_path / f"{number}.png").write_bytes(png(levels))
    drop(page, tmp_path.iterdir())
    expect(page.locator("#title")).to_contain_text("501 frames on 501 sheets")
    page.click("#sheets .more")
    expect(page.locator("#sheets [value]").first).to_contain_text("200.png")
    page.fill("#search", "500")
    page.click("#sheets button")
    expect(page.locator("#sheet-name")).to_have_text("501 of 501: dropped/500.png")


def test_what_browsers_cannot_read_is_drawn_from_a_zip_that_is_sent_once(page, three):
    light, time, uploads = roi_writer.beam(), datetime(2020, 2, 3, 4, 5, 6), []
    raw = roi_writer.file_header() + roi_writer.background(time, light)
    raw += roi_writer.exposure(time, [roi_writer.disc(light, x, 9) for x in range(70)])
    tiff, pdf = saved(Image.open(three[0]), "TIFF"), saved(Image.open(three[1]), "PDF")
    page.on("request", lambda request: request.method == "POST" and uploads.append(request.url))
    choose(page, {"flight.zip": zipped({"a.tif": tiff, "b.pdf": pdf, "c.roi": raw})})
    for name, frames in [
        ("a.tif", len(cloudhabit.extract(three[0]))),
        ("b.pdf, page 1", len(cloudhabit.extract(three[1]))),
        ("c.roi, frames 1 to 64", 64),
        ("c.roi, frames 65 to 70", 6),
    ]:
        page.locator("#sheets button", has_text=name).click()
        expect(page.locator("#sheet img")).to_have_attribute("alt", f"flight.zip/{name}")
        expect(page.locator("#sheet img")).to_have_js_property("naturalWidth", 792)
        expect(page.locator("#sheet button")).to_have_count(frames)
    expect(page.locator("#saliency[data-particle]")).to_be_visible()
    assert len(uploads) == 1


def test_the_air_follows_the_offset_and_the_aircraft_files(page, sheet_file, demo_data):
    aircraft = demo_data / "aircraft/simulated.csv"
    drop(page, [sheet_file, aircraft])
    expect(page.locator("#air")).to_contain_text("on the probe's clock")
    expect(page.locator("#offset-needed")).to_be_visible()
    assert "air_temperature_c" not in downloaded(page)

    page.fill("#offset", "-5")
    page.press("#offset", "Enter")
    expect(page.locator("#notices")).to_contain_text("Clock offset 0 would match")
    expect(page.locator("#offset-needed")).to_be_hidden()

    page.reload()  # now only the service has the files
    expect(page.locator("#offset")).to_have_value("-5")
    page.fill("#offset", "0")
    page.press("#offset", "Enter")
    expect(page.locator("#air")).to_contain_text("°C at")
    expect(page.locator("#notices")).to_be_hidden()
    expected = cloudhabit.classify(sheet_file, utc_offset=0, state=aircraft)["air_temperature_c"]
    assert downloaded(page)["air_temperature_c"].tolist() == expected.tolist()

    choose(page, {"<b>.csv": b"\0\0"}, "#state")
    expect(page.locator("#warning")).to_contain_text("_b_.csv: the file is not text")
    expect(page.locator("#result")).to_be_hidden()
    page.get_by_label("Remove <b>.csv").click()
    expect(page.locator("#air")).to_be_visible()
    expect(page.locator("#warning")).to_be_hidden()

    page.fill("#offset", "300")
    page.press("#offset", "Enter")
    expect(page.locator("#warning")).to_contain_text("from −14 to 14")


def test_a_mended_file_and_a_lost_result_can_be_tried_again(service, page, sheet_file, tmp_path):
    (file := tmp_path / "sheet.png").write_text("hello")
    page.set_input_files("#file", file)
    expect(page.locator("#warning")).to_contain_text("sheet.png: not a picture")
    expect(page.locator("#file")).to_have_value("")
    shutil.copy(sheet_file, file)
    page.set_input_files("#file", file)
    expect(page.locator("#sheet img")).to_be_visible()
    expect(page.locator("#warning")).to_be_hidden()

    service.client.delete(job_of(page))
    page.click("#download")
    page.click("#retry")
    assert len(downloaded(page)) == page.locator("#sheet button").count()
    expect(page.locator("#warning")).to_be_hidden()


def test_a_picture_from_elsewhere_gets_no_habit_on_the_page(service, page):
    pictures = [png(image) for image in simulate_set([FOREIGN], 10, 0, seed=0).images]
    replies = [service.client.post("/v1/particles", files={"files": ("a.png", each)}) for each in pictures]
    flags = [reply.json()["particles"][0]["flag"] for reply in replies]
    choose(page, {"a.png": pictures[flags.index(DEFAULT_PROBE.foreign_flag)]})
    expect(page.locator("#habit")).to_have_text("not a CPI particle")
    expect(page.locator("#legend")).to_be_empty()


def test_two_tabs_keep_their_own_work_through_a_restart(service, new_tab, three, tmp_path):
    members = {"a.png": three[0].read_bytes(), "b.png": three[1].read_bytes()}
    (archive := tmp_path / "flight.zip").write_bytes(zipped(members | {"log.md": bytes(MAX_QUICK_JOB_BYTES)}))
    large, small = new_tab(service.url), new_tab(service.url)
    for page in (large, small):
        page.set_input_files("#file", archive)
        expect(page.locator("#status")).to_have_text("Waiting for its turn…")
    stopped = job_of(small)
    small.click("#stop")
    wait_for(lambda: service.client.get(stopped).status_code == 404)
    small.set_input_files("#file", three[2])
    expect(small.locator("#sheet img")).to_be_visible()

    service.kill()
    small.fill("#offset", "-5")
    for page in (large, small):
        expect(page.locator("#offline")).to_be_visible()
    service.start()
    expect(small.locator("#air")).to_contain_text("17:02:")
    for page, files in ((large, three[:2]), (small, three[2:])):
        assert downloaded(page)["particle_id"].tolist() == cloudhabit.extract(files)["particle_id"].tolist()
        expect(page.locator("#offline")).to_be_hidden()
        expect(page.locator("#working")).to_be_hidden()


def test_without_a_key_other_sites_are_refused(service):
    statuses = [
        service.client.get("/v1/models", headers=headers).status_code
        for headers in ({}, {"Host": "elsewhere.invalid"}, {"Origin": "http://elsewhere.invalid"})
    ]
    assert statuses == [200, 403, 403]
