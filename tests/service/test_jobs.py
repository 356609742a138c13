import pandas as pd
import pytest
from filelock import FileLock
from programs import serving, wait_for
from samples import zipped

import cloudhabit
from cloudhabit.particles.tables.reading import read_table
from cloudhabit.service.settings import MAX_WAITING_JOBS


def test_a_job_survives_a_killed_service_and_gives_every_format(sheets, tmp_path):
    archive = tmp_path / "flight.zip"
    archive.write_bytes(
        zipped({path.name: path.read_bytes() for path in sheets.iterdir()} | {"bad.png": b""})
    )
    with serving(CLOUDHABIT_JOBS=tmp_path / "jobs") as client:
        reply = client.post("/v1/jobs", files={"files": ("flight.zip", archive.read_bytes())})
        job = reply.headers["Location"]
        assert (reply.status_code, client.get(f"{job}/table").status_code) == (202, 409)
        wait_for(lambda: client.get(job).json()["progress"] > 0)
    with serving(CLOUDHABIT_JOBS=tmp_path / "jobs") as client:
        wait_for(lambda: client.get(job).json()["state"] == "done")
        state = client.get(job).json()
        with pytest.warns(UserWarning, match="bad.png"):
            expected = cloudhabit.classify(archive).drop(columns="source")
        assert (state["starts"], state["rows"]) == (2, len(expected))
        assert [each["source"] for each in state["errors"]] == ["flight.zip/bad.png"]
        for suffix in ("parquet", "csv", "nc"):
            (tmp_path / f"t.{suffix}").write_bytes(client.get(f"{job}/table?format={suffix}").content)
            pd.testing.assert_frame_equal(
                read_table(tmp_path / f"t.{suffix}")[0].drop(columns="source"), expected
            )
        assert "frame width [pixels]" in client.get(f"{job}/table?format=cocpit").text
        assert [client.delete(job).status_code, client.get(job).status_code] == [204, 404]

        failing = client.post("/v1/jobs", files={"files": ("notes.txt", b"hello")}).headers["Location"]
        wait_for(lambda: client.get(failing).json()["state"] == "failed")
        assert "not a picture" in client.get(failing).json()["errors"][0]["error"]


def test_the_queue_has_a_limit(tmp_path):
    with FileLock(tmp_path / "runner.lock"), serving(CLOUDHABIT_JOBS=tmp_path) as client:  # no job can start
        replies = [
            client.post("/v1/jobs", files={"files": ("a.png", b"x")}) for _ in range(MAX_WAITING_JOBS + 1)
        ]
    assert [reply.status_code for reply in replies] == [202] * MAX_WAITING_JOBS + [429]
