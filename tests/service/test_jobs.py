import io
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from programs import serving, wait_for
from samples import zipped

import cloudhabit
from cloudhabit.particles.tables.reading import read_table
from cloudhabit.service.jobs.results import read_rows
from cloudhabit.service.settings import MAX_WAITING_JOBS

STORED = Path(__file__).parents[1] / "stored" / "jobs-1"


def test_a_job_survives_a_killed_service_and_gives_every_format(sheets, tmp_path):
    archive = tmp_path / "flight.zip"
    archive.write_bytes(
        zipped({path.name: path.read_bytes() for path in sheets.iterdir()} | {"bad.png": b""})
    )
    with serving(CLOUDHABIT_JOBS=tmp_path / "jobs") as client:
        reply = client.post("/v1/jobs?keep_files=true", files={"files": ("flight.zip", archive.read_bytes())})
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
        last = client.get(f"{job}/sheets/99").json()["particles"]
        assert [row["particle_id"] for row in last] == expected["particle_id"].tolist()[-len(last) :]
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


@pytest.mark.parametrize(("first", "count"), [(0, 4), (3, 2), (4, 1), (2, 8), (9, 1)])
def test_a_sheets_rows_are_found_across_row_groups(tmp_path, first, count):
    pq.write_table(pa.table({"row": range(10)}), tmp_path / "t.parquet", row_group_size=4)
    assert read_rows(tmp_path / "t.parquet", first, count)["row"].to_pylist() == [
        *range(first, first + count)
    ]


def test_the_queue_has_a_limit(tmp_path):
    with FileLock(tmp_path / "runner.lock"), serving(CLOUDHABIT_JOBS=tmp_path) as client:  # no job can start
        replies = [
            client.post("/v1/jobs", files={"files": ("a.png", b"x")}) for _ in range(MAX_WAITING_JOBS + 1)
        ]
        replies.append(client.post("/submit_job", files={"files": ("a.png", b"x")}))
    assert [reply.status_code for reply in replies] == [202] * MAX_WAITING_JOBS + [429, 429]


def test_jobs_of_the_first_release_open_and_finish(tmp_path):
    """Both hold the same two simulated pictures and an empty file. One is finished, and one is queued."""
    jobs = shutil.copytree(STORED, tmp_path / "jobs", copy_function=shutil.copyfile)
    for folder in jobs.iterdir():
        folder.touch()  # or a checkout over a week old would hold expired jobs
    finished, queued = (
        "/v1/jobs/4b59ee0861e1311612616afa7c288d14",
        "/v1/jobs/120c6977ba7abe378a9d33d1ba2c7aa7",
    )
    with serving(CLOUDHABIT_JOBS=jobs) as client:
        wait_for(lambda: client.get(queued).json()["state"] in ("done", "failed"))
        states = [client.get(job).json() for job in (finished, queued)]
        old, new = (pd.read_csv(io.BytesIO(client.get(f"{job}/table").content)) for job in (finished, queued))
        others = [client.get(f"{finished}/table?format={each}").status_code for each in ("nc", "cocpit")]
        summary = client.get(f"{finished}/summary").json()
    assert (sum(summary["habits"].values()), summary["sheets"], states[0]["repeats"]) == (2, [], [])
    assert [(each["state"], each["rows"], len(each["errors"])) for each in states] == [("done", 2, 1)] * 2
    assert (old["campaign"][0], new["campaign"][0], others) == ("finished", "queued", [200, 200])
    assert new["particle_id"].tolist() == old["particle_id"].tolist()
    pictures = [
        shutil.copy(STORED / Path(queued).name / "work" / name, tmp_path / f"{name}.png") for name in "01"
    ]
    usual = cloudhabit.classify(pictures)["d_max_um"]
    assert new["d_max_um"].tolist() == pytest.approx((2 * usual).tolist(), rel=1e-3)  # it asked for 4.6 µm
