"""These need neither MLflow, DVC nor BentoML. Those on CUDA skip without a GPU."""

import time

import numpy as np
import onnx
import pytest
import torch

from cloudhabit.core.devices import Device, use_cuda, wanted_device
from cloudhabit.errors import InputError
from cloudhabit.ml.export.accelerated import TorchModel, load_torch_model
from cloudhabit.ml.export.bundling import write_bundle
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.training.runs import fit, save_run
from cloudhabit.mlops import references
from cloudhabit.mlops.references import open_model
from cloudhabit.models.runtime import INT8_FILE
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set

HAS_GPU = torch.cuda.is_available()
CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not HAS_GPU, reason="needs a GPU"))


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_a_network_learns_there_and_answers_as_its_onnx_does(device, tmp_path, monkeypatch):
    monkeypatch.setenv("CLOUDHABIT_DEVICE", device)
    dataset = simulate_set(["aggregate", "sphere"], 40, 10, seed=0)
    recipe = Recipe(
        network="vgg16",
        preprocessing="stretch_and_orient",
        width=0.125,
        pooled_head=True,
        image_size=32,
        epochs=12,
        batch_size=16,
    )
    trained = fit(dataset, recipe, HABIT)
    assert next(trained.network.parameters()).device.type == device
    assert save_run(trained, dataset, recipe, time.time(), tmp_path / "run").scores["test"]["accuracy"] >= 0.8
    write_bundle(tmp_path / "run", dataset, "tiny", HABIT, tmp_path / "bundle")
    by_torch, by_onnx = (
        load_torch_model(tmp_path / "bundle", HABIT, device),
        HABIT.load(tmp_path / "bundle", fp32=True),
    )
    np.testing.assert_allclose(
        by_torch.probabilities(dataset.images), by_onnx.probabilities(dataset.images), atol=0.02
    )


@pytest.mark.parametrize("device", ["cpu", CUDA])
@pytest.mark.parametrize("name", HABIT.named_models)
def test_a_bundled_models_weights_answer_as_its_onnx_does(name, device):
    images = simulate_set(["aggregate", "column", "sphere"], 5, 0, seed=5).images
    by_torch, by_onnx = (
        load_torch_model(HABIT.named_models[name], HABIT, device),
        open_model(name, "cpu", True),
    )
    assert by_onnx.card.name == name
    np.testing.assert_allclose(by_torch.probabilities(images), by_onnx.probabilities(images), atol=0.02)


def test_only_the_larger_bundled_model_takes_a_gpu_unasked(monkeypatch):
    monkeypatch.setattr(references, "use_cuda", lambda device: True)
    calls = [(None, "auto"), ("habit-fast", "cuda"), ("habit-vgg16", "auto")]
    assert [isinstance(open_model(*call), TorchModel) for call in calls] == [False, True, True]
    monkeypatch.setattr(references, "find_spec", lambda name: None)
    assert not isinstance(open_model("habit-vgg16", "auto"), TorchModel)


@pytest.mark.skipif(HAS_GPU, reason="needs a machine without a GPU")
def test_asking_for_cuda_without_a_gpu_is_a_clear_error():
    assert not use_cuda(Device.auto)
    with pytest.raises(InputError, match="CUDA was asked for, but"):
        use_cuda(wanted_device("CUDA"))
    with pytest.raises(InputError, match="Did you mean 'cuda'"):
        wanted_device("cdua")


@pytest.mark.parametrize("name", HABIT.named_models)
def test_int8_weights_cannot_overflow_on_a_cpu_without_vnni(name):
    graph = onnx.load(HABIT.named_models[name] / INT8_FILE).graph
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    weights = [arrays[node.input[3]].astype(int) for node in graph.node if node.op_type == "QLinearConv"]
    assert len(weights) == {"habit-fast": 13, "habit-vgg16": 12}[name]
    assert 2 * 255 * max(np.abs(each).max() for each in weights) < 2**15


def test_int8_answers_as_fp32_does():
    images = simulate_set(["aggregate", "column", "rimed"], 30, 0, seed=5).images
    quick, exact = (HABIT.load(HABIT.bundled, fp32) for fp32 in (False, True))
    assert quick.card.label != exact.card.label
    assert np.abs(quick.probabilities(images) - exact.probabilities(images)).max(axis=1).mean() < 0.02
