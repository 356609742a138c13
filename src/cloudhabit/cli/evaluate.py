"""`cloudhabit evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.core.terminal import say


def _output_path(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm", ".csv"):
        raise typer.BadParameter("the name must end in .html or .csv")
    return path


def _pairs(pairs: list[str] | None) -> list[str] | None:
    if not all(pair.partition("=")[0].strip() and "=" in pair for pair in pairs or ()):
        raise typer.BadParameter("write it as FROM=TO, such as graupel=rimed")
    return pairs


def evaluate(
    labels: Annotated[
        Path, typer.Argument(help="Class folders, a table of labels, or an archive of either.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", dir_okay=False, callback=_output_path, help="A .html page or a .csv file."
        ),
    ] = None,
    campaigns: Annotated[
        list[Path] | None, typer.Option(exists=True, help="The sheets that a table points into. Repeatable.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="REF", help="A model to score. Repeatable.", show_default="the bundled models"),
    ] = None,
    pairs: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="FROM=TO",
            callback=_pairs,
            help="Rename a class of the labels or of a model. FROM= leaves its labels out. Repeatable.",
        ),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the rows with this in their column `split`.")
    ] = None,
) -> None:
    """Score models side by side on your labels, with intervals, confusion matrices and mistakes."""
    if output and output.suffix.lower() == ".csv" and output.resolve().is_relative_to(labels.resolve()):
        raise typer.BadParameter("it would overwrite the labels, or be taken for some", param_hint="--output")
    from cloudhabit.api.evaluation import plan_evaluation
    from cloudhabit.particles.evaluation.page import about, overview, write_evaluation

    mapping = {
        name.strip(): to.strip() or None for name, _, to in (each.partition("=") for each in pairs or ())
    }
    evaluation = plan_evaluation(labels, campaigns or (), model or (), mapping, split)
    say("\n".join([about(evaluation), *evaluation.notes]))
    print(overview(evaluation).to_string(index=False))
    if output:
        write_evaluation(evaluation, output)
        say(f"Wrote {output}")
