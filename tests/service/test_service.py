import base64
import http.client
import io
import json
import select
import socket
from concurrent.futures import ThreadPoolExecutor

import bentoml
import jsonschema
import numpy as np
import pandas as pd
import psutil
import pytest
from bentoml.exceptions import BentoMLException
from PIL import Image
from playwright.sync_api import expect
from programs import run, serving, wait_for
from prometheus_client.parser import text_string_to_metric_families
from samples import png, zipped
from skies import sky

import cloudhabit
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set
from cloudhabit.particles.tables.reading import read_table
from cloudhabit.service.settings import MAX_ADMITTED

KEY = {"Authorization": "Bearer open sesame"}
UPLOAD_ROUTES = ("/v1/particles", "/v1/jobs", "/classify", "/submit_job")


@pytest.fixture(scope="module")
def client():
    with serving(CLOUDHABIT_API_KEY="open sesame") as client:
        client.headers.update(KEY)
        yield client


@pytest.fixture(scope="module")
def bento_client(client):
    with bentoml.SyncHTTPClient(str(client.base_url), token="open sesame", timeout=120) as bento_client:
        yield bento_client


def post(client, *files, **options):
    return client.post("/v1/particles", files=[("files", file) for file in files], **options)


def test_a_bad_file_costs_no_other_row(client, sheet_file):
    good = ("<b>.png", sheet_file.read_bytes())
    alone, mixed = post(client, good), post(client, ("empty.png", b""), good, ("cut.png", good[1][:5000]))
    assert (mixed.status_code, mixed.json()["particles"]) == (200, alone.json()["particles"])
    assert [each["source"] for each in mixed.json()["errors"]] == ["empty.png", "cut.png"]
    assert alone.json()["particles"][0]["source"] == "<b>.png"


def test_only_bad_files_are_a_client_error(client):
    reply = post(client, ("notes.txt", b"hello"))
    assert reply.status_code == 422
    assert "not a picture" in reply.json()["errors"][0]["error"]


@pytest.mark.parametrize("route", UPLOAD_ROUTES)
def test_a_path_in_a_files_place_is_not_opened(client, sheet_file, route):
    for body in ({"data": {"files": str(sheet_file)}}, {"json": {"files": [str(sheet_file)]}}):
        reply = client.post(route, **body)
        assert (reply.status_code, "field 'files'" in reply.text) == (422, True)


def test_times_are_called_utc_only_with_an_offset(client, sheet_file):
    file = ("a.png", sheet_file.read_bytes())
    assert post(client, file).json()["particles"][0]["time"] == "2020-01-15T12:00:00.000"
    assert (
        post(client, file, params={"utc_offset": -5}).json()["particles"][0]["time"]
        == "2020-01-15T17:00:00.000Z"
    )


@pytest.mark.parametrize("route", UPLOAD_ROUTES)
def test_a_url_in_a_files_place_is_not_fetched(client, sheet_file, route):
    with socket.create_server(("127.0.0.1", 0)) as bait:
        url = f"http://127.0.0.1:{bait.getsockname()[1]}/sheet.png"
        bodies = [
            {"data": {"files": url}},
            {"files": [("files", ("a.png", sheet_file.read_bytes())), ("files", (None, url))]},
            {"json": {"files": [url]}},
            {"content": url},
        ]
        assert [client.post(route, **body).status_code for body in bodies] == [422] * len(bodies)
        assert select.select([bait], [], [], 0)[0] == []


def test_the_routes_that_take_files_are_all_tested_above(client):
    methods = client.get("/schema.json").json()["routes"]
    assert {each["route"] for each in methods if '"file"' in json.dumps(each["input"])} == {
        "/classify",
        "/submit_job",
    }


@pytest.mark.parametrize("route", [*UPLOAD_ROUTES, "/job_state", "/job_table"])
def test_a_malformed_body_is_a_client_error(client, route):
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert client.post(route, content=b"no boundary here", headers=headers).status_code == 400


def test_bentomls_client_classifies_a_sheet(client, bento_client, sheet_file):
    options = {"campaign": "2011", "utc_offset": -5}
    expected = post(client, (sheet_file.name, sheet_file.read_bytes()), params=options).json()
    assert bento_client.classify(files=[sheet_file], **options) == expected
    assert expected["particles"][0]["campaign"] == "2011"


def test_bentomls_client_runs_a_batch(bento_client, sheet_file, tmp_path):
    (archive := tmp_path / "flight.zip").write_bytes(zipped({"a.png": sheet_file.read_bytes()}))
    job = bento_client.submit_job(files=[archive])["id"]
    wait_for(lambda: bento_client.job_state(job)["state"] == "done")
    table = read_table(bento_client.job_table(job, format="parquet"))[0]
    pd.testing.assert_frame_equal(
        table.drop(columns=["source", "campaign"]),
        cloudhabit.classify(archive).drop(columns=["source", "campaign"]),
    )


def ended(client, reply):
    job = reply.headers["Location"]
    wait_for(lambda: client.get(job).json()["state"] in ("done", "failed"))
    return job


def test_every_way_in_joins_aircraft_files(client, bento_client, sheet_file, demo_data, tmp_path):
    aircraft = tmp_path / "2020_01_15.csv"  # only its name has the date
    aircraft.write_text(
        (demo_data / "aircraft/simulated.csv").read_text().replace("2020-01-15T", "").replace("Z", "")
    )
    expected = cloudhabit.classify(sheet_file, utc_offset=0, state=aircraft)["air_temperature_c"].tolist()
    files = {"files": ("a.png", sheet_file.read_bytes()), "state": (aircraft.name, aircraft.read_bytes())}
    given = {"files": [sheet_file], "state": [aircraft], "utc_offset": 0}
    bento_job = bento_client.submit_job(**given, keep_files=True)["id"]
    job = ended(client, client.post("/v1/jobs?utc_offset=0", files=files))
    wait_for(lambda: bento_client.job_state(bento_job)["state"] == "done")
    for rows in (
        client.post("/v1/particles?utc_offset=0", files=files).json()["particles"],
        bento_client.classify(**given)["particles"],
        client.get(f"/v1/jobs/{bento_job}/sheets/0").json()["particles"],
        pd.read_csv(io.BytesIO(client.get(f"{job}/table").content)).to_dict("records"),
    ):
        assert [row["air_temperature_c"] for row in rows] == expected


@pytest.mark.parametrize("route", UPLOAD_ROUTES)
def test_aircraft_files_need_an_offset_and_must_be_files(client, route):
    sheet = ("a.png", b"x")
    guess = client.post(route, files={"files": sheet, "state": ("a.csv", b"x")})
    path = client.post(route, files={"files": sheet}, data={"state": "aircraft.csv"})
    assert (guess.status_code, "Give utc_offset" in guess.text) == (422, True)
    assert (path.status_code, "field 'state'" in path.text) == (422, True)


@pytest.mark.parametrize(
    ("name", "shown"), [("../../a.csv", "a.csv"), ("..", "upload"), ("é" * 255, "é" * 100)]
)
def test_a_bad_aircraft_file_is_named_without_the_services_folders(client, name, shown):
    reply = client.post(
        "/v1/particles?utc_offset=0", files={"files": ("a.png", b"x"), "state": (name, b"\0\0")}
    )
    assert (reply.status_code, reply.json()["detail"].partition(": ")[0]) == (422, shown)


def test_a_job_reports_all_that_it_left_out_and_doubts(client, sheet_file, demo_data):
    files = [("files", (name, sheet_file.read_bytes())) for name in ("a.png", "b.png")]
    files += [("files", (f"{number}.png", b"")) for number in range(101)]
    files += [("state", ("a.csv", (demo_data / "aircraft/simulated.csv").read_bytes()))]
    job = ended(client, client.post("/v1/jobs?utc_offset=3", files=files))
    state = client.get(job).json()
    assert (len(state["errors"]), state["repeats"]) == (101, [{"source": "b.png", "repeats": "a.png"}])
    assert "--utc-offset 0 would match" in state["warnings"][0]
    assert [client.get(f"{job}/sheets/0").status_code, client.post(f"{job}/rerun").status_code] == [409, 409]


def test_a_job_that_keeps_its_files_is_summed_up_drawn_and_rerun(client, demo_data):
    paths = sorted(demo_data.glob("campaigns/*/*.png"))[:2]
    levels, rows = np.asarray(Image.open(paths[1])), cloudhabit.classify(paths)
    Image.fromarray(levels.astype(np.uint16) * 257).save(deep := io.BytesIO(), "TIFF")
    files = [("files", ("same", data)) for data in (b"", paths[0].read_bytes(), deep.getvalue())]
    job = ended(client, client.post("/v1/jobs?keep_files=true", files=files))

    summary, sheet = client.get(f"{job}/summary").json(), client.get(f"{job}/sheets/1").json()
    doubtful = rows["flag"].str.contains("no_particle|cut_off|repeated|shattered|too_small", na=False)
    ice = rows[~doubtful & ~rows["habit"].isin(["fragment", "sphere"])]
    assert summary["ice"] == ice["habit"].value_counts().to_dict()
    assert summary["median_d_max_um"] == ice["d_max_um"][ice["cutoff"] == 0].median()
    assert [each["frames"] for each in summary["sheets"]] == rows.groupby("source").size().tolist()
    drawn = Image.open(io.BytesIO(base64.b64decode(sheet["picture"].partition(",")[2])))
    assert np.array_equal(drawn, levels)
    uploaded = client.post(
        "/v1/saliency", files=files, params={"particle_id": sheet["particles"][2]["particle_id"]}
    )
    assert client.get(f"{job}/sheets/1/saliency?frame=2").json() == uploaded.json()
    missing = [client.get(f"{job}/sheets/{each}").status_code for each in ("2", "1/saliency?frame=999")]
    assert (missing, client.post(f"{job}/rerun?keep_state=a.csv").status_code) == ([404, 404], 422)

    again = client.post(f"{job}/rerun?utc_offset=-5")
    client.delete(job)
    first = client.get(f"{ended(client, again)}/sheets/0").json()["particles"][0]
    assert first["time"] == "2020-01-15T17:00:00.000Z"


def test_the_page_asks_for_the_key_and_carries_on(client, new_tab, sheet_file):
    page = new_tab(client.base_url)
    page.set_input_files("#file", sheet_file)
    for key, prompt in (("guess ✓", "needs its API key"), ("open sesame", "not this service's key")):
        expect(page.locator("#lock")).to_be_visible()
        expect(page.locator("#lock")).to_contain_text(prompt)
        page.fill("#key", key)
        page.press("#key", "Enter")
    expect(page.locator("#saliency[data-particle]")).to_be_visible()
    with page.expect_download() as download:
        page.click("#download")
    assert len(pd.read_csv(download.value.path())) == page.locator("#sheet button").count()


def test_bentomls_client_is_told_what_is_wrong(bento_client, sheet_file, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("hello")
    (many := tmp_path / "many.zip").write_bytes(zipped({f"{number}.png": b"x" for number in range(2001)}))
    for call, message in [
        (lambda: bento_client.classify(files=[notes]), "not a picture"),
        (lambda: bento_client.classify(files=[many]), "2,000 pictures"),
        (lambda: bento_client.classify(files=[sheet_file], pixel_size_um=-1), "greater than 0"),
        (lambda: bento_client.job_state("0" * 32), "no such job"),
        (lambda: bento_client.job_table("../jobs"), "should match pattern"),
    ]:
        with pytest.raises(BentoMLException, match=message) as raised:
            call()
        assert raised.value.error_code < 500


def test_the_spec_describes_each_column_of_the_replies(client, sheet_file):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    photo = {"files": ("sky.png", png(np.asarray(sky())))}
    for name, key, reply in [
        ("ParticlesReply", "particles", post(client, ("a.png", sheet_file.read_bytes()))),
        ("GenusReply", "photos", client.post("/v1/sky/genus", files=photo)),
        ("CoverReply", "photos", client.post("/v1/sky/cover?masks=true", files=photo)),
    ]:
        row, described = reply.json()[key][0], schemas[name]["properties"][key]["items"]
        assert set(described["examples"][0]) < set(described["properties"]) == set(row)
        jsonschema.validate(row, described)


def test_the_api_page_gives_units_and_uploads_a_sheet_with_the_key(client, new_tab, sheet_file):
    page = new_tab(client.base_url.join("/docs"))
    expect(page.locator("#routes")).to_contain_text("64 MB, 2,000 pictures")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill("open sesame")
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux .btn-done").click()
    route = page.locator(".opblock", has_text="/v1/particles").first
    route.locator(".opblock-summary-control").click()
    route.get_by_role("tab", name="Schema").first.click()
    expect(route).to_contain_text("the diameter of the smallest circle around the outline; in um")
    route.get_by_role("button", name="Try it out").click()
    route.locator("input[type=file]").first.set_input_files(sheet_file)
    with page.expect_response("**/v1/particles") as reply:
        route.get_by_role("button", name="Execute").click()
    assert reply.value.json() == post(client, (sheet_file.name, sheet_file.read_bytes())).json()


def test_sixteen_clients_get_their_own_rows_and_bad_files_harm_none(client):
    images = [png(image) for image in simulate_set(HABITS, 1, 0, seed=3).images] + [b"broken"]
    alone = [post(client, ("a.png", image)) for image in images]
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda image: post(client, ("a.png", image)), images * 30))
    assert [each.status_code for each in alone] == [200] * 9 + [422]
    assert [each.text for each in replies] == [each.text for each in alone] * 30


def test_it_listens_on_loopback_alone_and_calls_nobody(client):
    family = [
        psutil.Process(client.process.pid),
        *psutil.Process(client.process.pid).children(recursive=True),
    ]
    ends = {
        end.ip
        for each in family
        for link in each.net_connections()
        for end in (link.laddr, link.raddr)
        if end
    }
    assert ends == {"127.0.0.1"}
    assert family[-1].environ()["BENTOML_DO_NOT_TRACK"] == "true"


def test_metrics_count_habits_and_warn_of_drift(client, sheet_file):
    def reading(name):
        families = text_string_to_metric_families(client.get("/metrics").text)
        return sum(sample.value for family in families for sample in family.samples if sample.name == name)

    before, sheet = reading("cloudhabit_particles_total"), ("a.png", sheet_file.read_bytes())
    count = sum(len(post(client, sheet).json()["particles"]) for _ in range(10))
    assert reading("cloudhabit_particles_total") == reading("cloudhabit_confidence_count") == before + count
    assert reading("cloudhabit_drift_warning") == 0
    noise = np.random.default_rng(0).integers(0, 256, (600, 96, 96), np.uint8)
    assert post(client, *(("noise.png", png(image)) for image in noise)).status_code == 200
    assert reading("cloudhabit_drift_warning") == 1


def test_too_many_pictures_are_refused(client):
    reply = post(client, ("many.zip", zipped({f"{number}.png": b"x" for number in range(2001)})))
    assert (reply.status_code, "2,000 pictures" in reply.json()["detail"]) == (413, True)


def test_overload_is_refused_at_once_and_passes(client):
    connections = [
        http.client.HTTPConnection("127.0.0.1", client.base_url.port) for _ in range(MAX_ADMITTED + 1)
    ]
    for connection in connections:  # uploads that have begun, and stall
        headers = KEY | {"Content-Length": "999", "Content-Type": "multipart/form-data; boundary=x"}
        connection.request("POST", "/v1/particles", headers=headers)
    answered, _, _ = select.select([each.sock for each in connections], [], [], 20)
    assert [each.recv(12) for each in answered] == [b"HTTP/1.1 429"]
    for connection in connections:
        connection.close()
    wait_for(lambda: post(client, ("a.png", b"")).status_code == 422)


def test_every_route_with_data_needs_the_key(client):
    wrong = {"Authorization": "Bearer guess"}
    statuses = [
        client.get(path, headers=wrong).status_code
        for path in ("/v1/models", "/metrics", f"/v1/jobs/{'0' * 32}", "/readyz")
    ]
    assert statuses == [401, 401, 401, 200]
    methods = [each["route"] for each in client.get("/schema.json").json()["routes"]]
    assert [client.post(route, headers=wrong).status_code for route in methods] == [401] * 4
    assert client.get("/v1/models").json()["models"][0]["name"] == "habit-fast"


@pytest.mark.parametrize("route", UPLOAD_ROUTES)
def test_a_huge_upload_is_refused_before_it_is_sent(client, route):
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=30)
    connection.request(
        "POST", route, headers=KEY | {"Content-Length": str(2**32 if "job" in route else 2**30)}
    )
    assert connection.getresponse().status == 413


def test_the_server_does_not_start_open_or_without_its_model(client, tmp_path):
    assert "CLOUDHABIT_API_KEY" in run("cloudhabit", "serve", "--host", "0.0.0.0", status=1)
    assert "Cannot listen" in run("cloudhabit", "serve", "--port", client.base_url.port, status=1)
    assert "not a model bundle" in run("cloudhabit", "serve", "--model", tmp_path, status=1)
