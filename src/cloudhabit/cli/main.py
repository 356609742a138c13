"""The `cloudhabit` command. Commands import what they need when they run, so `--help` is quick."""

from typing import Annotated

import typer

from cloudhabit import __version__
from cloudhabit.cli import (
    evaluate,
    experiment,
    explore,
    lidar,
    models,
    particles,
    report,
    serve,
    sky,
    summarise,
    workspace,
)
from cloudhabit.core.terminal import plain_errors

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(particles.extract)
app.command()(particles.classify)
app.command()(report.report)
app.command()(summarise.summarise)
app.command()(explore.explore)
app.command()(evaluate.evaluate)
app.command()(workspace.init)
app.command()(workspace.upgrade)
app.command()(explore.label)
app.command()(workspace.retrain)
app.command()(experiment.compare)
app.command()(experiment.experiment)
app.command()(serve.serve)
app.add_typer(sky.app, name="sky")
app.add_typer(lidar.app, name="lidar")
app.add_typer(models.app, name="models")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cloudhabit {__version__}")
        raise typer.Exit


@app.callback()
def main(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """One row per ice particle, with time, size and habit, from an aircraft probe's sheets."""
    context.with_resource(plain_errors())
