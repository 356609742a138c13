"""What geometry alone can do: the paper's rules, SVM and k-means, scored like the networks."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.particles.columns import MEASURES
from cloudhabit.particles.probes.known import DEFAULT_PROBE

MAX_OF_EACH_ORIGIN = 3000
CLUSTERS_PER_CLASS = 4


def score_baselines(dataset: Dataset) -> dict[str, dict[str, Scores]]:
    """Scores by baseline and split."""
    train = dataset.split("train")
    real, simulated = train.take(train.is_real), train.take(~train.is_real)
    train = real.sample(MAX_OF_EACH_ORIGIN) + simulated.sample(MAX_OF_EACH_ORIGIN)
    scaler = make_pipeline(SimpleImputer(add_indicator=True, keep_empty_features=True), StandardScaler())
    features = scaler.fit_transform(_features(_measures(train)))
    svm = SVC(C=10, class_weight="balanced").fit(features, train.targets)
    clusters = min(CLUSTERS_PER_CLASS * len(dataset.classes), len(train))
    k_means = KMeans(clusters, n_init=3, random_state=0).fit(features)
    votes = np.zeros((clusters, len(dataset.classes)))
    np.add.at(votes, (k_means.labels_, train.targets), 1)
    scores: dict[str, dict[str, Scores]] = {}
    for name in ("validation", "test"):
        held = dataset.for_scoring(name)
        measures = _measures(held)
        features = scaler.transform(_features(measures))
        guesses = {"svm": svm.predict(features), "k_means": votes.argmax(axis=1)[k_means.predict(features)]}
        if set(DEFAULT_PROBE.classes) <= set(dataset.classes):
            guesses["rules"] = [
                dataset.classes.index(DEFAULT_PROBE.habit_by_rules(each)) for each in measures
            ]
        for baseline, guessed in guesses.items():
            scores.setdefault(baseline, {})[name] = score(held, np.eye(len(dataset.classes))[guessed])
    return scores


def _measures(dataset: Dataset) -> list[dict[str, float]]:
    return list(map(DEFAULT_PROBE.measure, dataset.images))


def _features(measures: list[dict[str, float]]) -> np.ndarray:
    """Sizes span three decades, hence the logarithm."""
    return np.log1p([[each.get(column.name, np.nan) for column in MEASURES] for each in measures])
