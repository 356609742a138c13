import numpy as np
import pytest
from sklearn import metrics

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.intervals import accuracy, brier, cohens_kappa, estimate, group_brier, macro_f1
from cloudhabit.models.runtime import softmax


def right_and_wrong(rng, sizes, rates):
    right = rng.binomial(sizes, rates)
    return np.stack([right, sizes - right, 0 * right, 0 * right], axis=1).reshape(-1, 2, 2)


@pytest.mark.parametrize("groups", [5, 8, 30])
@pytest.mark.parametrize(("gain", "bounds"), [(0, (0, 0.075)), (0.3, (0.7, 1))])
def test_an_equal_model_seldom_passes_and_a_better_one_mostly_does(groups, gain, bounds):
    """Groups differ in size, and each favours one model by chance."""
    rng, passed = np.random.default_rng(groups), []
    for _ in range(300):
        sizes = rng.integers(20, 200, groups)
        ours, theirs = (right_and_wrong(rng, sizes, rng.uniform(0.4, 0.7, groups) + own) for own in (gain, 0))
        passed.append(estimate(accuracy, ours, theirs, 0.9).low > 0)
    assert bounds[0] <= np.mean(passed) <= bounds[1]


def test_many_single_pictures_give_the_binomial_interval():
    confusions = right_and_wrong(np.random.default_rng(0), np.ones(900, int), 0.8)
    found = estimate(accuracy, confusions)
    half = 1.96 * np.sqrt(found.value * (1 - found.value) / 900)
    assert (found.low, found.high) == pytest.approx((found.value - half, found.value + half), abs=0.002)


def test_too_few_groups_tell_nothing():
    sure, lost = (right_and_wrong(np.random.default_rng(0), np.full(4, 1000), rate) for rate in (1, 0))
    assert estimate(accuracy, sure, lost, 0.9).low == -1


def test_the_statistics_are_scikit_learns():
    labels, answers = np.random.default_rng(0).integers((3, 4), size=(200, 2)).T
    confusion = metrics.confusion_matrix(labels, answers)
    assert macro_f1(confusion) == pytest.approx(
        metrics.f1_score(labels, answers, labels=range(3), average="macro")
    )
    assert cohens_kappa(confusion) == pytest.approx(metrics.cohen_kappa_score(labels, answers))


@pytest.mark.parametrize(
    ("signal", "temperature", "bounds"), [(2, 1, (0, 0.1)), (2, 0.4, (0, 0.1)), (4, 1, (0.9, 1))]
)
def test_the_brier_score_rewards_knowledge_and_not_calibration(signal, temperature, bounds):
    rng, passed = np.random.default_rng(0), []
    for _ in range(100):
        labels = rng.integers(3, size=200)
        rows = [{"label": "abc"[label], "family": k % 8, "origin": "real"} for k, label in enumerate(labels)]
        dataset = Dataset.of(rows, [None] * 200, "abc")
        ours, theirs = (
            group_brier(
                dataset, softmax((own * np.eye(3)[labels] + 1.4 * rng.normal(size=(200, 3))) / divisor)
            )
            for own, divisor in ((signal, 1), (2, temperature))
        )
        passed.append(estimate(brier, theirs, ours, 0.9).low > 0)
    assert bounds[0] <= np.mean(passed) <= bounds[1]
