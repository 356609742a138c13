from types import SimpleNamespace

import numpy as np
import pytest

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.mlops.params import Gate
from cloudhabit.mlops.release.gate import judge

FLOORS = Gate(min_macro_f1=0.7, min_recall=0.6, min_support=5)


def gate_split(labels, origin="real"):
    """Each picture is its own number, so that a made-up model can look its answer up."""
    rows = [{"label": label, "split": "gate", "origin": origin} for label in labels]
    return Dataset.of(rows, [np.array(k) for k in range(len(labels))], "abc")


def model(answers, origin="mixed", classes="abc"):
    card = SimpleNamespace(classes=list(classes), data=SimpleNamespace(origin=origin))
    return SimpleNamespace(
        card=card, probabilities=lambda images: np.eye(3)[[classes.index(answers[k]) for k in images]]
    )


TRUTH = "a" * 10 + "b" * 10 + "c"
GOOD = "a" * 11 + "b" * 10


@pytest.mark.parametrize(
    ("candidate", "champion", "objection"),
    [
        (model(GOOD), None, None),
        (model(GOOD), model(GOOD, classes="cba"), None),
        (model("ab" * 11), None, "macro F1 is 0.488, below 0.7"),
        (model("a" * 15 + "b" * 5 + "c"), None, "recall of b is 0.500"),
        (model(GOOD), model(TRUTH), "below the champion's 1.000"),
        (model(TRUTH, "simulated"), model(GOOD), "simulation alone"),
        (model(TRUTH), model(TRUTH, classes="abx"), "other classes"),
    ],
)
def test_verdicts(candidate, champion, objection):
    summary = judge(candidate, champion, gate_split(TRUTH), FLOORS).summary
    assert objection in summary if objection else summary == "passed"


def test_real_labels_alone_decide_where_there_are_any():
    verdict = judge(model(TRUTH), None, gate_split(TRUTH) + gate_split("c" * 20, "simulated"), FLOORS)
    assert (verdict.data, verdict.count, verdict.macro_f1) == ("real", 21, 1)


def test_too_few_real_labels_pass_nothing():
    assert (
        "add labels"
        in judge(model(TRUTH), None, gate_split("ab") + gate_split(TRUTH, "simulated"), FLOORS).summary
    )
