"""Ranking the networks beside the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cloudhabit.core.figures import save_figure
from cloudhabit.core.files import write_text
from cloudhabit.core.pages.page import write_page
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.figures import training
from cloudhabit.ml.metrics import Scores
from cloudhabit.ml.paths import TaskPaths
from cloudhabit.ml.training.records import VALIDATION_FILE, TrainingRecord

ORIGINS = {"real": "real", "simulated": "simulated", "mixed": "real and simulated"}


@dataclass(frozen=True)
class Comparison:
    paths: TaskPaths
    records: Mapping[str, TrainingRecord]  # by run
    networks: Sequence[str]  # the runs that compete
    baselines: Mapping[str, dict[str, Scores]]  # and incumbents
    released: str
    candidate: str  # the run that goes to the gate
    smoke_test: bool
    validation: Dataset

    @cached_property
    def scores(self) -> dict[str, dict[str, Scores]]:
        """Best first, by macro F1 on the validation split. The test split plays no part."""
        scores = {name: record.scores for name, record in self.records.items()} | dict(self.baselines)
        return dict(sorted(scores.items(), key=lambda item: -item[1]["validation"]["macro_f1"]))

    @property
    def winner(self) -> str:
        return next(name for name in self.scores if name in self.networks)

    def logits(self, name: str) -> np.ndarray:
        return np.load(self.paths.run(name) / VALIDATION_FILE)

    def data(self, split: str) -> str:
        scores = self.scores[self.winner][split]
        cases = "cells" if self.validation.masks else "pictures"
        return f"{scores['count']:,} {ORIGINS[scores['data']]} {split} {cases}"

    @property
    def conclusion(self) -> str:
        f1 = {name: self.scores[name]["validation"]["macro_f1"] for name in self.networks}
        best = f1.pop(self.winner)
        text = f"The best network is {self.winner}, with macro F1 {best:.3f} on {self.data('validation')}."
        if level := [name for name in f1 if f1[name] == best]:
            text += f" It ties with {' and '.join(level)}."
        text += f" It was trained on {ORIGINS[self.records[self.winner].data.origin]} pictures."
        if self.smoke_test:
            text += " This is a smoke test: the networks had little training, so their ranking says little."
        recipes = [self.records[name].recipe for name in self.networks]
        if len({(each.image_size, each.epochs, each.samples_per_epoch) for each in recipes}) > 1:
            text += " Their budgets were unequal."
        return text

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "model": name,
                "validation F1": scores["validation"]["macro_f1"],
                "test F1": scores["test"]["macro_f1"],
                "test accuracy": scores["test"]["accuracy"],
                "train s": round(self.records[name].train_seconds) if name in self.records else "",
            }
            for name, scores in self.scores.items()
        )

    def metrics(self) -> dict[str, Any]:
        """For `dvc metrics`."""
        figures = {
            name: {f"{split}_macro_f1": round(each["macro_f1"], 4) for split, each in scores.items()}
            for name, scores in sorted(self.scores.items())
        }
        origins = {f"{split}_data": each["data"] for split, each in self.scores[self.winner].items()}
        return {"winner": self.winner, "smoke_test": self.smoke_test, **origins, **figures}


def write_comparison(comparison: Comparison, title: str) -> None:
    """A page, its figures, the tables for `dvc plots`, and a folder of figures for each run."""
    folder, candidate = comparison.paths.figures, comparison.candidate
    data = comparison.data("validation") + (" (smoke test)" if comparison.smoke_test else "")
    figures = _overview(comparison, data)
    shown = [*figures, f"{candidate}/confusion.png", f"{candidate}/mistakes.png"]
    for name in comparison.records:
        figures |= _run_figures(comparison, name, data)
    for name, figure in figures.items():
        save_figure(figure, folder / name)
    _write_tables(comparison)
    write_text(comparison.paths.conclusion, comparison.conclusion + "\n")
    pictures = {name: (folder / name).read_bytes() for name in shown if name in figures}
    page = comparison.paths.comparison_page
    write_page(page, "ml/figures/comparison.html", title=title, comparison=comparison, pictures=pictures)


def _run_figures(comparison: Comparison, name: str, data: str) -> dict[str, Figure]:
    validation, scores = comparison.validation, comparison.scores[name]["validation"]
    figures = {
        f"{name}/confusion.png": training.class_scores(scores, validation.classes, f"{name} on {data}")
    }
    if not validation.masks:
        logits, title = comparison.logits(name), f"Surest mistakes of {name} on {data}"
        figures[f"{name}/mistakes.png"] = training.mistakes(validation, logits, title)
    return figures


def _write_tables(comparison: Comparison) -> None:
    folder, validation = comparison.paths.figures, comparison.validation
    if history := comparison.records[comparison.released].history:
        pd.DataFrame(history).to_csv(folder / "curves.csv", index=False)
    if not validation.masks:
        predicted = np.take(validation.classes, comparison.logits(comparison.released).argmax(axis=1))
        answers = pd.DataFrame({"actual": validation.rows["label"], "predicted": predicted})
        answers.to_csv(folder / "answers.csv", index=False)


def _overview(comparison: Comparison, data: str) -> dict[str, Figure]:
    records, networks = comparison.records, comparison.networks
    f1 = {name: scores["validation"]["macro_f1"] for name, scores in comparison.scores.items()}
    costs = {
        "seconds to train": {name: record.train_seconds for name, record in records.items()},
        "predictions a second, before export": {
            name: each.predictions_per_second for name, each in records.items()
        },
    }
    figures = {"ranking.png": training.bars({"macro F1": f1}, f"Macro F1 on {data}", networks)}
    if curves := {name: records[name] for name in networks if records[name].history}:
        figures["learning-curves.png"] = training.learning_curves(curves, f"Learning curves, with {data}")
    return figures | {
        "times.png": training.bars(costs, f"Times on {records[comparison.winner].device}", networks)
    }
