"""Runs that are killed, fill the disk, watch a folder or use a cluster must give a plain run's rows."""

import io
import os
import resource
import signal
import subprocess
import sys

import pandas as pd
import pytest
from distributed import Client
from programs import environment, free_port, run, started, wait_for

import cloudhabit
from cloudhabit.particles.tables.reading import read_table


@pytest.fixture(scope="module")
def unbroken(sheets):
    return cloudhabit.classify(sheets)


def same_rows(path, expected):
    pd.testing.assert_frame_equal(read_table(path)[0], expected, check_exact=True)


def kill_midway(*command, output):
    log = output.with_name(f".{output.name}.journal-wal")
    with started("cloudhabit", *command, "-o", output) as process:
        wait_for(lambda: log.exists() and log.stat().st_size > 200_000, process)
        process.kill()
    assert not output.exists()


def test_two_workers_give_the_same_rows(sheets, unbroken, tmp_path):
    run("cloudhabit", "classify", sheets, "-o", tmp_path / "t.parquet", "--workers", 2)
    same_rows(tmp_path / "t.parquet", unbroken)


@pytest.mark.parametrize("name", ["t.csv", "t.nc"])
def test_a_killed_run_carries_on_and_leaves_no_litter(name, sheets, unbroken, tmp_path):
    kill_midway("classify", sheets, output=tmp_path / name)
    assert "Carrying on" in run("cloudhabit", "classify", sheets, "-o", tmp_path / name)
    same_rows(tmp_path / name, unbroken)
    assert list(tmp_path.glob(".*")) == []


def test_other_weights_are_noticed(sheets, tmp_path):
    kill_midway("classify", sheets, output=tmp_path / "t.parquet")
    assert "Starting afresh" in run(
        "cloudhabit", "classify", sheets / "0.png", "--fp32", "-o", tmp_path / "t.parquet"
    )
    same_rows(tmp_path / "t.parquet", cloudhabit.classify(sheets / "0.png", fp32=True))


def test_a_full_disk_costs_neither_the_old_table_nor_the_work(sheets, unbroken, tmp_path):
    output = tmp_path / "t.parquet"
    output.write_text("the earlier table")
    failed = subprocess.run(
        ["cloudhabit", "classify", sheets, "-o", output, "--workers", "1"],
        env=environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
    )
    assert (failed.returncode, output.read_text()) == (1, "the earlier table")
    assert "disk has room" in failed.stderr
    assert "Carrying on" in run("cloudhabit", "classify", sheets, "-o", output)
    same_rows(output, unbroken)


def test_watch_waits_for_a_half_written_sheet(sheets, tmp_path):
    inbox, output, whole = tmp_path / "inbox", tmp_path / "t.parquet", (sheets / "1.png").read_bytes()
    inbox.mkdir()
    with started("cloudhabit", "classify", inbox, "-o", output, "--watch") as process:
        (inbox / "0.png").write_bytes((sheets / "0.png").read_bytes())
        (inbox / "1.png").write_bytes(whole[: len(whole) // 2])
        wait_for(output.exists, process)
        same_rows(output, cloudhabit.classify(inbox / "0.png"))
        assert "Another run" in run("cloudhabit", "extract", inbox, "-o", output, status=1)
        (inbox / "1.png").write_bytes(whole)
        wait_for(lambda: pd.read_parquet(io.BytesIO(output.read_bytes()))["source"].nunique() == 2, process)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    same_rows(output, cloudhabit.classify(inbox))


def test_a_cluster_that_loses_a_worker_loses_no_row(sheets, unbroken, tmp_path):
    port, output = free_port(), tmp_path / "t.parquet"
    address, dask = f"tcp://127.0.0.1:{port}", (sys.executable, "-m", "dask")
    quiet = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    worker = (*dask, "worker", address, *quiet, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path)
    with (
        started(*dask, "scheduler", "--port", port, *quiet),
        started(*worker, "--name", "doomed") as doomed,
        started(*worker),
        Client(address, timeout=120, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, timeout=120)

        def doomed_is_at_work():
            states = client.run(lambda dask_worker: (dask_worker.name, dask_worker.state.executed_count))
            return dict(states.values())["doomed"] >= 2

        with started("cloudhabit", "classify", sheets, "-o", output, "--scheduler", address) as process:
            wait_for(doomed_is_at_work, process)
            os.kill(doomed.pid, signal.SIGKILL)
            assert not output.exists()
            assert process.wait(300) == 0
    assert sorted(path.name for path in output.iterdir()) == ["_provenance.json", "part-00000.parquet"]
    assert pd.read_parquet(output)["particle_id"].tolist() == unbroken["particle_id"].tolist()
    same_rows(output, unbroken)
