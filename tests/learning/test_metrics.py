import numpy as np
from pytest import approx  # noqa: PT013

from cloudhabit.core.statistics import wilson_interval
from cloudhabit.ml.metrics import calibration_error, fit_temperature, score_targets
from cloudhabit.models.runtime import softmax


def test_scores_of_a_worked_example():
    scores = score_targets(np.array([0, 0, 0, 1]), np.eye(3)[[0, 0, 1, 1]], "abc")
    assert scores["confusion"] == [[2, 1, 0], [0, 1, 0], [0, 0, 0]]
    assert scores["accuracy"] == 0.75
    assert scores["macro_f1"] == approx((0.8 + 2 / 3) / 2)
    assert scores["classes"]["b"]["precision"] == 0.5


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert calibration_error(np.array([0, 0, 0, 1]), np.tile([0.95, 0.05], (4, 1))) == approx(0.2)


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 4))
    targets = (softmax(logits).cumsum(axis=1) < rng.random((4000, 1))).sum(axis=1)
    assert fit_temperature(targets, 3 * logits) == approx(3, rel=0.08)


def test_the_wilson_interval():
    assert wilson_interval(8, 10) == (approx(0.490, abs=0.001), approx(0.943, abs=0.001))
