from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from skies import sky

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.held_out import ScoredModel
from cloudhabit.mlops.params import Gate
from cloudhabit.mlops.release.gate import GateResult, judge
from cloudhabit.mlops.release.summary import summarise
from cloudhabit.sky.instrument import SKY_COVER

FLOORS = Gate(min_macro_f1=0.7, min_recall=0.6, min_support=5)
NO_FLOORS = Gate(min_macro_f1=0, min_recall=0, min_support=5)


def pictures(labels, origin="real", split="gate", groups=10, classes="abc", first=0):
    """Each picture is its own number, so that a made-up model can look its answer up."""
    rows = [
        {"id": first + k, "label": label, "split": split, "origin": origin, "family": k % groups}
        for k, label in enumerate(labels)
    ]
    dataset = Dataset.of(rows, [np.array(first + k) for k in range(len(labels))], classes)
    return replace(dataset, parents={"x": "a"} if "x" in classes else {})


def model(answers, origin="mixed", classes="abc", held_out=None, start=None):
    card = SimpleNamespace(
        classes=list(classes),
        data=SimpleNamespace(origin=origin),
        label=answers,
        network={"start_from": start},
    )

    def one_hot(names):
        return np.eye(len(classes))[[classes.index(name) for name in names]]

    kept = held_out and pd.DataFrame(one_hot(held_out), list(map(str, range(len(held_out)))))
    return ScoredModel(
        SimpleNamespace(card=card, probabilities=lambda images: one_hot(answers[k] for k in images)), kept
    )


TRUTH = "a" * 40 + "b" * 40 + "c" * 20


def wrong(count):
    return "b" * count + TRUTH[count:]


@pytest.mark.parametrize(
    ("candidate", "champion", "objection"),
    [
        (model(wrong(5)), None, None),
        (model("ab" * 50), None, "macro F1 is 0.296, below 0.7"),
        (model(wrong(20)), None, "recall of a is 0.500"),
        (model(wrong(20)), model(wrong(30)), None),  # poor at a, but less so than the champion
        (model(TRUTH), model(wrong(10), classes="cba"), None),
        (model(TRUTH), model(TRUTH), None),  # it is the champion
        (model(TRUTH), model(wrong(3)), "its lead may be chance"),
        (
            model(TRUTH),
            model(wrong(3)),
            "more labels to judge by, from many groups, and most of all of a and b",
        ),
        (model(wrong(3)), model(TRUTH), "no more accurate: -3.0 points"),
        (model(wrong(3)), model(TRUTH), "below the champion's 1.000"),
        (model(TRUTH, "simulated"), model(wrong(20)), "simulation alone"),
        (model(TRUTH), model(TRUTH, classes="abcd"), "lacks the champion's class d"),
    ],
)
def test_verdicts(candidate, champion, objection):
    summary = judge(candidate, champion, pictures(TRUTH), FLOORS).summary
    assert objection in summary if objection else summary == "passed"


@pytest.mark.parametrize(
    ("dataset", "objection"),
    [
        (pictures(TRUTH, groups=4), "these are from 4"),
        (pictures(TRUTH).take(np.arange(0, 100, 5)), "20 labels are too few"),
        (pictures(TRUTH, "simulated"), "no real labels"),
    ],
)
def test_a_far_better_model_waits_for_evidence(dataset, objection):
    assert objection in judge(model(TRUTH), model(wrong(40)), dataset, FLOORS).summary


def test_simulation_decides_between_models_of_simulation():
    both = model(TRUTH, "simulated"), model(wrong(20), "simulated")
    assert judge(*both, pictures(TRUTH, "simulated"), FLOORS).summary == "passed"


def test_real_labels_alone_decide_where_there_are_any():
    verdict = judge(model(TRUTH), None, pictures(TRUTH) + pictures("c" * 20, "simulated"), FLOORS)
    assert (verdict.data, verdict.count, verdict.macro_f1) == ("real", 100, 1)
    few = pictures("ab") + pictures(TRUTH, "simulated")
    assert "add labels" in judge(model(TRUTH), None, few, FLOORS).summary


def test_shuffled_labels_crown_nothing_whatever_the_floors():
    labels = "".join(np.random.default_rng(0).permutation(list("a" * 200 + "b" * 50 + "c" * 50)))
    verdict = judge(model("a" * 300), model("bc" * 150), pictures(labels), NO_FLOORS)
    assert verdict.gain.low > 0
    assert "by chance" in verdict.summary


def test_a_fine_tuned_model_is_judged_by_its_cross_validation_on_every_label():
    dataset, champion = pictures(TRUTH, split="train"), model(wrong(10))
    verdict = judge(model(TRUTH, held_out=wrong(10), start=wrong(10)), champion, dataset, FLOORS)
    assert (verdict.count, verdict.cross_validated, verdict.gain.value) == (100, True, 0)
    assert verdict.objections
    # A champion that knows the labels by heart is judged so too.
    assert not judge(
        model(TRUTH + "a", held_out=TRUTH), model(TRUTH, held_out=wrong(10)), dataset, FLOORS
    ).objections


def test_the_training_split_does_not_count_against_a_champion_that_may_have_learnt_it():
    dataset = pictures(TRUTH) + pictures(TRUTH, split="train", first=100)
    verdict = judge(model(TRUTH * 2, held_out=TRUTH * 2), model(wrong(10) + TRUTH), dataset, FLOORS)
    assert (verdict.count, verdict.summary) == (100, "passed")


@pytest.mark.parametrize(
    ("on_simulated", "on_unlabelled", "objection"),
    [
        ("c" * 20, "c" * 20, None),
        ("c" * 15 + "a" * 5, "c" * 20, "forgets c: simulated recall falls from 1.00 to 0.75"),
        ("c" * 20, "c" * 10 + "a" * 10, "keeps only 50% of the pictures that the champion is sure are c"),
    ],
)
def test_a_class_without_labels_must_be_kept(on_simulated, on_unlabelled, objection):
    dataset = pictures(TRUTH[:80]) + pictures("c" * 20, "simulated", first=80)
    candidate, champion = model(TRUTH[:80] + on_simulated + on_unlabelled), model(wrong(20) + "c" * 20)
    summary = judge(candidate, champion, dataset, FLOORS, pictures([""] * 20, first=100)).summary
    assert objection in summary if objection else summary == "passed"
    assert "nothing shows that it keeps c" in judge(candidate, champion, pictures(TRUTH[:80]), FLOORS).summary


SPLIT = "x" * 20 + TRUTH[20:]


@pytest.mark.parametrize(
    ("labels", "answers", "objection"),
    [
        (SPLIT, SPLIT, None),
        (TRUTH, TRUTH, "label 5 more as x"),
        ("x" * 40 + TRUTH[40:], "x" * 40 + TRUTH[40:], "label 5 more as a"),
        (SPLIT, "x" * 10 + TRUTH[10:], "recall of x is 0.500"),
        (SPLIT, SPLIT[:-5] + "b" * 5, "on the champion's own classes it loses 5.0 points"),
    ],
)
def test_a_subclass_follows_its_parent(labels, answers, objection):
    verdict = judge(model(answers, classes="abcx"), model(TRUTH), pictures(labels, classes="abcx"), FLOORS)
    assert objection in verdict.summary if objection else verdict.summary == "passed"


def test_the_summary_shows_the_champion_the_interval_and_a_share_that_moves():
    unlabelled = pictures([""] * 20, first=100)
    candidate, champion = model(TRUTH + "a" * 16 + "b" * 4), model(wrong(10) + "a" * 18 + "b" * 2)
    verdict = judge(candidate, champion, pictures(TRUTH), FLOORS, unlabelled)
    page = summarise({"m": GateResult("new", "old", verdict)})
    assert "The champion is `old`" in page
    assert "+10.0 points (+10.0 to +10.0)" in page
    assert page.count("Note that") == page.count("b goes from 10.0 % to 20.0 %") == 1


def test_a_cover_model_is_not_judged_on_pictures_too_small_for_it():
    champion = ScoredModel.load(SKY_COVER.bundled, SKY_COVER)
    candidate = ScoredModel(
        replace(champion.model, card=champion.model.card.model_copy(update={"name": "new"}))
    )
    rows, photo = [{"split": "gate", "origin": "real"}], np.asarray(sky().resize((64, 64)))
    dataset = Dataset.of(rows, [photo], champion.model.card.classes, [np.ones((64, 64), np.int16)])
    assert "set image_size to 320" in judge(candidate, champion, dataset, FLOORS).summary
