"""The page that compares the models of a sky or lidar study."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from cloudhabit.files import write_text
from cloudhabit.learning.metrics import Scores
from cloudhabit.learning.records import Record
from cloudhabit.reports.page import html_figure, html_table, page, paragraph
from cloudhabit.reports.style import figure_bytes
from cloudhabit.reports.training import class_scores, learning_curves


def write_study(
    name: str,
    records: Mapping[str, Record],
    baselines: Mapping[str, Mapping[str, Scores]],
    released: str,
    classes: Sequence[str],
    smoke_test: bool,
    path: Path,
) -> None:
    scores = {model: record.scores for model, record in records.items()} | dict(baselines)
    table = pd.DataFrame(
        {"model": model, "scored on": split.replace("_", " "), "data": each["data"], "cases": each["count"]}
        | {"accuracy": each["accuracy"], "macro F1": each["macro_f1"]}
        for model, splits in scores.items()
        for split, each in splits.items()
    )
    body = paragraph("This profile is a smoke test, so its ranking means little.", "warning") * smoke_test
    body += paragraph(
        f"{released} goes to the gate. Choose by the validation split; the test split is only reported."
    )
    for split, rows in table.groupby("scored on", sort=False):
        ranked = rows.drop(columns="scored on").sort_values("macro F1", ascending=False)
        body += f"<h2>{str(split).capitalize()}</h2>{html_table(ranked.round(3))}"
    test = scores[released]["test"]
    figures = {"Classes": class_scores(test, classes, f"{released} on the test split ({test['data']})")}
    if records:
        figures["Learning"] = learning_curves(records, f"Learning curves ({test['data']} data)")
    for title, figure in figures.items():
        body += html_figure(figure_bytes(figure, "svg"), f"{name}-{title.lower()}", title, "")
    write_text(path, page(f"The models of {name}", body))
