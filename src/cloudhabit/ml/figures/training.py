"""Figures of training runs, after the paper's Figures 3 and 6 to 9."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cloudhabit.core.figures import GREY, MUTED, class_colours, tidy
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import Scores
from cloudhabit.ml.training.records import TrainingRecord
from cloudhabit.models.preprocessing import stretch_square

GALLERY_ROWS, GALLERY_COLUMNS = 3, 8


def new_figure(title: str, width: float, height: float) -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, fontsize=11)
    return figure


def learning_curves(records: Mapping[str, TrainingRecord], title: str) -> Figure:
    figure = new_figure(title, 10, 6)
    grid = figure.subplots(2, 2, sharex=True, sharey="row")
    keys = ("train_accuracy", "validation_accuracy", "train_loss", "validation_loss")
    for axes, key in zip(grid.flat, keys, strict=True):
        for name, colour in class_colours(list(records)).items():
            history = records[name].history
            axes.plot(
                [each["epoch"] for each in history],
                [each[key] for each in history],
                ".-",
                color=colour,
                label=name,
            )
        axes.set_title(key.replace("_", " "), fontsize=10)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        tidy(axes)
    grid[1, 0].set_ylim(0, min(grid[1, 0].get_ylim()[1], 4))  # one wild epoch would flatten the rest
    figure.supxlabel("epoch", fontsize=10)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def bars(panels: Mapping[str, Mapping[str, float]], title: str, highlight: Sequence[str] = ()) -> Figure:
    """One panel of horizontal bars for each quantity, with the same names down the side."""
    names = list(next(iter(panels.values())))
    figure = new_figure(title, 2.5 + 3.8 * len(panels), 1.4 + 0.3 * len(names))
    colours = [MUTED[0] if name in highlight or not highlight else GREY for name in names]
    for axes, (label, values) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items(), strict=True
    ):
        drawn = axes.barh(names, [values[name] for name in names], color=colours)
        axes.bar_label(
            drawn,
            fmt=lambda value: f"{value:,.0f}" if value >= 100 else f"{value:.3g}",
            padding=3,
            fontsize=8,
        )
        axes.set(xlabel=label, xmargin=0.15, ylim=(len(names) - 0.4, -0.6))
        tidy(axes)
    return figure


def class_scores(scores: Scores, classes: Sequence[str], title: str) -> Figure:
    """The confusion matrix, and beside it each class's precision, recall and F1."""
    figure = new_figure(title, 10, 6)
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 1))
    counts = np.array(scores["confusion"])
    _heat(
        left,
        counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        np.where(
            counts, counts.astype(str) if counts.max() < 1e5 else np.char.mod("%.0fk", counts / 1000), ""
        ),
    )
    left.set_xticks(range(len(classes)), classes, rotation=40, ha="right")
    left.set_yticks(range(len(classes)), classes)
    left.set(xlabel="predicted (shaded by share of the row)", ylabel="labelled")
    keys = ("precision", "recall", "f1")
    values = np.array(
        [[scores["classes"].get(name, {}).get(key, np.nan) for key in keys] for name in classes]
    )
    _heat(right, values, np.where(np.isnan(values), "", np.char.mod("%.2f", values)))
    right.set_xticks(range(len(keys)), keys, rotation=40, ha="right")
    return figure


def _heat(axes: Axes, shades: np.ndarray, texts: np.ndarray) -> None:
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), text in np.ndenumerate(texts):
        colour = "white" if shades[row, column] > 0.55 else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize=9, color=colour)


def mistakes(dataset: Dataset, logits: np.ndarray, title: str) -> Figure:
    """The wrong answers that the network was surest of, which are often wrong labels."""
    guesses = logits.argmax(axis=1)
    margins = logits.max(axis=1) - logits[np.arange(len(dataset)), dataset.targets]
    wrong = [place for place in np.argsort(-margins)[: GALLERY_ROWS * GALLERY_COLUMNS] if margins[place] > 0]
    figure = Figure(figsize=(10, 5.2))
    figure.suptitle(title, fontsize=11)
    for cell, place in enumerate(wrong):
        row, column = divmod(cell, GALLERY_COLUMNS)
        axes = figure.add_axes((0.005 + column / GALLERY_COLUMNS, 0.63 - row * 0.305, 0.115, 0.22))
        axes.imshow(stretch_square(dataset.images[place], 112), cmap="gray", vmin=0, vmax=255)
        caption = f"{dataset.classes[dataset.targets[place]][:20]}\n→ {dataset.classes[guesses[place]][:18]}"
        axes.set_title(caption, fontsize=7.5, pad=2)
        axes.set_axis_off()
    return figure
