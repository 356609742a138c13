"""Tables and figures of the experiments, after the paper's Figures 5 and B1."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cloudhabit.core.figures import MUTED, tidy
from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import MIN_REAL_VALIDATION
from cloudhabit.ml.figures.training import bars, new_figure
from cloudhabit.ml.metrics import Scores
from cloudhabit.particles.experiments.trials import Trial

KEYS = {"f1": MUTED[8], "precision": MUTED[5], "recall": MUTED[6]}


def summarise(
    name: str, results: list[tuple[Trial, Scores]], smoke_test: bool
) -> tuple[pd.DataFrame, Figure]:
    if not results:
        raise InputError(f"This needs a campaign with {MIN_REAL_VALIDATION} real labels or more; add some")
    keys = ("data", "count", "accuracy", "macro_f1", "train_s", "predict_ms")
    table = pd.DataFrame(
        {"model": trial.name, "trial": trial.variant} | {key: scores[key] for key in keys}
        for trial, scores in results
    )
    title = f"{name}: held-out {table['data'][0]} pictures" + (" (smoke test)" if smoke_test else "")
    if name != "folds":
        return table, bars(
            {key: dict(zip(table["trial"], table[key], strict=True)) for key in keys[2:4]},
            f"{table['model'][0]}, {title}",
        )
    by_network = defaultdict(list)
    for trial, scores in results:
        by_network[trial.name].append(scores)
    return table, _fold_spread(by_network, title)


def over_folds(table: pd.DataFrame) -> pd.DataFrame:
    """Each network's means and standard deviations, best first."""
    spreads = {
        name: (key, how)
        for key in ("macro_f1", "accuracy")
        for name, how in ((key, "mean"), (f"{key}_sd", "std"))
    }
    means = table.groupby("model").agg(**spreads, **{key: (key, "mean") for key in ("train_s", "predict_ms")})
    return means.sort_values("macro_f1", ascending=False).reset_index()


def _fold_spread(folds: Mapping[str, Sequence[Scores]], title: str) -> Figure:
    """For each network, how its scores spread over classes and over folds."""
    figure = new_figure(title, 10, 6.5)
    by_class, by_fold = figure.subplots(2, 1, sharex=True)
    for shift, (key, colour) in enumerate(KEYS.items()):
        tables = [_table(scores, key) for scores in folds.values()]
        for axes, over in ((by_class, 0), (by_fold, 1)):
            axes.boxplot(
                [np.nanmean(table, axis=over) for table in tables],
                positions=np.arange(len(folds)) + (shift - 1) * 0.26,
                widths=0.22,
                whis=(0, 100),
                patch_artist=True,
                boxprops={"facecolor": colour},
                medianprops={"color": "black"},
            )
    by_class.set_ylabel("each class, averaged over folds")
    by_fold.set_ylabel("each fold, averaged over classes")
    by_fold.set_xticks(range(len(folds)), list(folds), fontsize=9)
    tidy(by_class)
    tidy(by_fold)
    patches = [Patch(color=colour, label=key) for key, colour in KEYS.items()]
    figure.legend(handles=patches, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _table(folds: Sequence[Scores], key: str) -> np.ndarray:
    classes = sorted({name for fold in folds for name in fold["classes"]})
    return np.array([[fold["classes"].get(name, {}).get(key, np.nan) for name in classes] for fold in folds])


def saliency_maps(
    captions: Sequence[str], pictures: np.ndarray, gradients: np.ndarray, grad_cams: np.ndarray, title: str
) -> Figure:
    figure = new_figure(title, 1.4 * len(captions) + 0.4, 5.2)
    grid = figure.subplots(3, len(captions), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for k, (plain, gradient, grad_cam) in enumerate(grid.T):
        plain.set_title(captions[k], fontsize=7.5)
        plain.imshow(pictures[k], cmap="gray")
        gradient.imshow(gradients[k], cmap="inferno")
        grad_cam.imshow(pictures[k], cmap="gray")
        grad_cam.imshow(grad_cams[k], cmap="inferno", alpha=0.55)
    for axes, label in zip(grid[:, 0], ("the network's input", "gradient", "Grad-CAM"), strict=True):
        axes.set_ylabel(label, fontsize=9)
    return figure
