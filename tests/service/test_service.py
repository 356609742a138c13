import http.client
import select
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from programs import run, serving, wait_for
from prometheus_client.parser import text_string_to_metric_families
from samples import png, zipped

from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set
from cloudhabit.service.settings import MAX_ADMITTED

KEY = {"Authorization": "Bearer open sesame"}


@pytest.fixture(scope="module")
def client():
    with serving(CLOUDHABIT_API_KEY="open sesame") as client:
        client.headers.update(KEY)
        yield client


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


def test_a_path_in_a_files_place_is_not_opened(client, sheet_file):
    reply = client.post("/v1/particles", data={"files": str(sheet_file)})
    assert reply.status_code == 422
    assert "field 'files'" in reply.json()["detail"]


def test_times_are_called_utc_only_with_an_offset(client, sheet_file):
    file = ("a.png", sheet_file.read_bytes())
    assert post(client, file).json()["particles"][0]["time"] == "2020-01-15T12:00:00.000"
    assert (
        post(client, file, params={"utc_offset": -5}).json()["particles"][0]["time"]
        == "2020-01-15T17:00:00.000Z"
    )


def test_a_url_in_a_files_place_is_not_fetched(client):
    with socket.create_server(("127.0.0.1", 0)) as bait:
        url = f"http://127.0.0.1:{bait.getsockname()[1]}/sheet.png"
        for route in ("/v1/particles", "/v1/jobs"):
            assert client.post(route, data={"files": url}).status_code == 422
            assert client.post(route, json={"files": [url]}).status_code == 422
        assert select.select([bait], [], [], 0)[0] == []
    assert client.get("/schema.json").json()["routes"] == []  # BentoML's own kind, which would fetch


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
    assert client.get("/v1/models").json()["models"][0]["name"] == "habit-fast"


def test_a_huge_upload_is_refused_before_it_is_sent(client):
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=30)
    connection.request("POST", "/v1/particles", headers=KEY | {"Content-Length": str(2**30)})
    assert connection.getresponse().status == 413


def test_the_server_does_not_start_open_or_without_its_model(client, tmp_path):
    assert "CLOUDHABIT_API_KEY" in run("cloudhabit", "serve", "--host", "0.0.0.0", status=1)
    assert "Cannot listen" in run("cloudhabit", "serve", "--port", client.base_url.port, status=1)
    assert "not a model bundle" in run("cloudhabit", "serve", "--model", tmp_path, status=1)
