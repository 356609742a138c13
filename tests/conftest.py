import os
import socket
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import settings
from PIL import Image
from programs import GIT, SHARED, run, started

import cloudhabit
from cloudhabit.particles.probes.cpi.simulation.sheets import write_demo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SLOWEST = {"trained", "test_release_loop", "test_upgrade", "test_sky_and_lidar_pipelines"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one process. The slowest start first, so no core ends alone."""
    groups = {item.path: item.path.stem for item in items}
    groups |= {item.path: "trained" for item in items if "trained" in item.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups[item.path]))
    items.sort(key=lambda item: groups[item.path] not in SLOWEST)


@pytest.fixture(scope="session")
def real_data():
    if not SHARED.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def real_frames(real_data):
    return cloudhabit.extract(real_data / "cpi/campaigns").set_index("particle_id")


@pytest.fixture(scope="session", autouse=True)
def _own_settings():
    """A developer's own registry or service key must never reach a test."""
    for name in (
        "MLFLOW_TRACKING_URI",
        "CLOUDHABIT_MODEL",
        "CLOUDHABIT_GENUS_MODEL",
        "CLOUDHABIT_COVER_MODEL",
        "CLOUDHABIT_API_KEY",
        "CLOUDHABIT_JOBS",
        "CLOUDHABIT_DEVICE",
        "CLOUDHABIT_TRACKING",
    ):
        os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def connections_log(tmp_path_factory):
    log = tmp_path_factory.mktemp("offline") / "connections"
    os.environ |= {"CONNECTIONS_LOG": str(log), "PYTHONPATH": str(Path(__file__).parent / "offline")}
    log.touch()
    return log


@pytest.fixture(scope="session", autouse=True)
def _warm_stages(connections_log):
    """DVC runs each stage's command with $SHELL."""
    shell = Path(__file__).with_name("warm_shell.py")
    with tempfile.TemporaryDirectory() as scratch, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{scratch}/stages")
        listener.listen()
        os.environ |= {"SHELL": str(shell), "WARM_SHELL": address}
        with started(sys.executable, shell, stdin=listener):
            listener.close()
            yield


@pytest.fixture(autouse=True)
def _no_program_calls_out(connections_log):
    yield
    calls = connections_log.read_text()
    connections_log.write_text("")
    assert calls == ""


@pytest.fixture(scope="session")
def demo_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    return folder


@pytest.fixture(scope="session")
def sheet_file(demo_data):
    return min(demo_data.glob("campaigns/*/*.png"))


@pytest.fixture(scope="session")
def sheets(tmp_path_factory, demo_data):
    """The demo's sheets over and over, each made new by one pixel of its first frame."""
    folder, originals = tmp_path_factory.mktemp("flight"), sorted(demo_data.glob("campaigns/*/*.png"))
    for number in range(100):
        image = Image.open(originals[number % len(originals)])
        image.putpixel((1, 29), 100 + number)
        image.save(folder / f"{number}.png", compress_level=1)
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A tiny workspace after its first `dvc repro`, whose stages started afresh. Tests work on copies."""
    folder = tmp_path_factory.mktemp("pipeline") / "my flights é"
    run("cloudhabit", "init", folder)
    params = yaml.safe_load((folder / "params.yaml").read_text())
    params["networks"] = ["alexnet", "vgg16"]
    params["labels"]["folds"] = 2
    params["fine_tune"] |= {"min_samples": 64, "max_samples": 64, "max_replayed": 100}
    quick, tiny = params["profiles"]["quick"], {"image_size": 32, "epochs": 1, "samples_per_epoch": 640}
    quick["simulate"] |= {"per_class": 60, "held_out": 10, "foreign": 20}
    quick["train"] |= {"width": 0.125}
    quick["budgets"] |= {"alexnet": tiny | {"image_size": 64}, "vgg16": tiny | {"epochs": 10}}
    quick["student"] |= tiny
    quick["teacher"] = quick["student"].copy()
    quick["experiments"] |= {
        "folds": 2,
        "batch_sizes": [16, 32],
        "changes": {"epochs": 1, "samples_per_epoch": 64},
    }
    (folder / "params.yaml").write_text(yaml.safe_dump(params))
    printed = run("dvc", "repro", cwd=folder, SHELL="/bin/sh")
    assert ("Running stage 'report'" in printed, "leaked" in printed) == (True, False)
    run(*GIT, "add", "--all", cwd=folder)
    run(*GIT, "commit", "-m", "Train", cwd=folder)
    return folder
