"""Ranking the networks beside the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cloudhabit.files import write_text
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.metrics import Scores
from cloudhabit.learning.records import VALIDATION_FILE, Record
from cloudhabit.reports import training
from cloudhabit.reports.page import data_uri, html_table, page
from cloudhabit.reports.style import save_figure

ORIGINS = {"real": "real", "simulated": "simulated", "mixed": "real and simulated"}


@dataclass(frozen=True)
class Comparison:
    runs: Mapping[str, Path]
    networks: Sequence[str]  # the runs that compete
    baselines: Mapping[str, dict[str, Scores]]
    released: str
    smoke_test: bool

    @cached_property
    def records(self) -> dict[str, Record]:
        return {name: Record.read(folder) for name, folder in self.runs.items()}

    @cached_property
    def scores(self) -> dict[str, dict[str, Scores]]:
        """Best first, by macro F1 on the validation split. The test split plays no part."""
        scores = {name: record.scores for name, record in self.records.items()} | dict(self.baselines)
        return dict(sorted(scores.items(), key=lambda item: -item[1]["validation"]["macro_f1"]))

    @property
    def winner(self) -> str:
        return next(name for name in self.scores if name in self.networks)

    def data(self, split: str) -> str:
        scores = self.scores[self.winner][split]
        return f"{scores['count']:,} {ORIGINS[scores['data']]} {split} pictures"

    @property
    def conclusion(self) -> str:
        best = self.scores[self.winner]["validation"]["macro_f1"]
        text = f"The best network is {self.winner}, with macro F1 {best:.3f} on {self.data('validation')}."
        text += f" It was trained on {ORIGINS[self.records[self.winner].data.origin]} pictures."
        if self.smoke_test:
            text += (
                " This is a smoke test: the networks had small, unequal budgets, so the ranking says little."
            )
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


def write_comparison(comparison: Comparison, validation: Dataset, folder: Path) -> None:
    """A page, its figures, the tables for `dvc plots`, and a folder of figures for each run."""
    data = comparison.data("validation") + (" (smoke test)" if comparison.smoke_test else "")
    for name, run in comparison.runs.items():
        logits = np.load(run / VALIDATION_FILE)
        scores = training.class_scores(
            comparison.scores[name]["validation"], validation.classes, f"{name} on {data}"
        )
        save_figure(scores, folder / name / "confusion.png")
        save_figure(
            training.mistakes(validation, logits, f"Surest mistakes of {name} on {data}"),
            folder / name / "mistakes.png",
        )
        if name == comparison.released:
            answers = {
                "actual": validation.rows["label"],
                "predicted": np.take(validation.classes, logits.argmax(axis=1)),
            }
            pd.DataFrame(answers).to_csv(folder / "answers.csv", index=False)
            pd.DataFrame(comparison.records[name].history).to_csv(folder / "curves.csv", index=False)
    figures = _overview(comparison, data)
    for name, figure in figures.items():
        save_figure(figure, folder / name)
    shown = [*figures, f"{comparison.released}/confusion.png", f"{comparison.released}/mistakes.png"]
    body = f"<p>{escape(comparison.conclusion)} Test scores are on {comparison.data('test')}.</p>"
    body += html_table(comparison.table())
    for name in shown:
        address = data_uri((folder / name).read_bytes(), "png")
        body += f'<figure><img alt="{escape(name)}" srcset="{address} 3x"></figure>'
    write_text(folder / "index.html", page("Comparison of the networks", body))
    write_text(folder / "conclusion.txt", comparison.conclusion + "\n")


def _overview(comparison: Comparison, data: str) -> dict[str, Any]:
    records = comparison.records
    f1 = {name: scores["validation"]["macro_f1"] for name, scores in comparison.scores.items()}
    costs = {
        "seconds to train": {name: record.train_seconds for name, record in records.items()},
        "predictions a second (torch)": {
            name: record.predictions_per_second for name, record in records.items()
        },
    }
    return {
        "ranking.png": training.bars({"macro F1": f1}, f"Macro F1 on {data}", comparison.networks),
        "learning-curves.png": training.learning_curves(
            {name: records[name] for name in comparison.networks}, data
        ),
        "times.png": training.bars(
            costs, f"Times on {records[comparison.winner].device}", comparison.networks
        ),
    }
