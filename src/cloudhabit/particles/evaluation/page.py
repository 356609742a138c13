"""An evaluation as a page, as CSV, and as a short table for the terminal."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from PIL import Image

from cloudhabit.core.pages.page import write_page
from cloudhabit.core.tables import text
from cloudhabit.particles.evaluation.scores import Evaluation

MISTAKES, THUMBNAIL_PX = 48, 128


def write_evaluation(evaluation: Evaluation, path: Path) -> None:
    if path.suffix.lower() == ".csv":
        table = pa.Table.from_pandas(evaluation.table.round(4), preserve_index=False)
        text.write_cells(table, path)
        return
    write_page(
        path,
        "particles/evaluation/evaluation.html",
        title="Models on your labels",
        evaluation=evaluation,
        about=about(evaluation),
        overview=overview(evaluation),
        models=[_model(evaluation, name) for name in evaluation.answers],
    )


def about(evaluation: Evaluation) -> str:
    rows, origin = evaluation.dataset.rows, evaluation.dataset.origin.replace("mixed", "real and simulated")
    labellers = ", ".join(f"{name} ({count:,})" for name, count in rows["labelled_by"].value_counts().items())
    return f"{len(rows):,} {origin} pictures. Labelled by: {labellers}."


def overview(evaluation: Evaluation) -> pd.DataFrame:
    table = evaluation.table
    shown = {"accuracy": "accuracy, %", "macro_f1": "macro F1, %"}
    if len(table) > 1:
        shown |= {"accuracy_gain": "gain in accuracy", "macro_f1_gain": "gain in macro F1"}
    columns = {
        heading: [
            _with_interval("gain" in key, *each)
            for each in table[[key, f"{key}_low", f"{key}_high"]].to_numpy()
        ]
        for key, heading in shown.items()
    }
    return pd.DataFrame({"model": table["model"]} | columns)


def _with_interval(signed: bool, value: float, low: float, high: float) -> str:
    layout = "{:+.1f} ({:+.1f} – {:+.1f})" if signed else "{:.1f} ({:.1f}–{:.1f})"
    return "" if np.isnan(value) else layout.format(100 * value, 100 * low, 100 * high)


def _model(evaluation: Evaluation, name: str) -> dict[str, Any]:
    dataset, scores, answers = evaluation.dataset, evaluation.scores[name], evaluation.answers[name]
    guesses, targets = answers.argmax(axis=1), dataset.targets
    wrong = [place for place in np.argsort(-answers.max(axis=1)) if guesses[place] != targets[place]]
    by_class = pd.DataFrame(
        {
            "class": label,
            "labels": own["support"],
            "recall, %": _with_interval(False, own["recall"], *own["recall_interval"]),
            "precision, %": f"{100 * own['precision']:.1f}",
            "F1, %": f"{100 * own['f1']:.1f}",
        }
        for label, own in scores["classes"].items()
    )
    mistakes = [
        dataset.rows.iloc[place].to_dict()
        | {
            "answer": dataset.classes[guesses[place]],
            "confidence": answers[place].max(),
            "png": _thumbnail(dataset.images[place]),
        }
        for place in wrong[:MISTAKES]
    ]
    confusion = [
        (label, row) for label, row in zip(dataset.classes, scores["confusion"], strict=True) if sum(row)
    ]
    return {
        "name": name,
        "by_class": by_class,
        "confusion": confusion,
        "wrong": len(wrong),
        "mistakes": mistakes,
    }


def _thumbnail(levels: np.ndarray) -> bytes:
    image = Image.fromarray(levels)
    image.thumbnail((2 * THUMBNAIL_PX, 2 * THUMBNAIL_PX))
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()
