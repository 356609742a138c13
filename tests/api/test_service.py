import http.client
from concurrent.futures import ThreadPoolExecutor

import pytest
from programs import run, serving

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


def test_sixteen_clients_get_the_same_rows(client, sheet_file):
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda _: post(client, ("a.png", sheet_file.read_bytes())), range(32)))
    assert {(reply.status_code, reply.text) for reply in replies} == {(200, replies[0].text)}


def test_every_route_but_readiness_needs_the_key(client):
    wrong = {"Authorization": "Bearer guess"}
    statuses = [
        client.get(path, headers=wrong).status_code for path in ("/v1/models", "/metrics", "/", "/readyz")
    ]
    assert statuses == [401, 401, 401, 200]
    assert client.get("/v1/models").json()["models"][0]["name"] == "habit-fast"
    assert "http" not in client.get("/").text


def test_a_huge_upload_is_refused_before_it_is_sent(client):
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=30)
    connection.request("POST", "/v1/particles", headers=KEY | {"Content-Length": str(2**30)})
    assert connection.getresponse().status == 413


def test_the_server_does_not_start_open_or_without_its_model(client, tmp_path):
    assert "CLOUDHABIT_API_KEY" in run("cloudhabit", "serve", "--host", "0.0.0.0", status=1)
    assert "Cannot listen" in run("cloudhabit", "serve", "--port", client.base_url.port, status=1)
    assert "not a model bundle" in run("cloudhabit", "serve", "--model", tmp_path, status=1)
