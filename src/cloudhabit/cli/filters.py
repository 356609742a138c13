"""The options that `report` and `summarise` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class Weight(StrEnum):
    count_ = "count"
    area = "area"
    mass = "mass"


class MassLaw(StrEnum):
    brown_francis = "brown-francis"
    baker_lawson = "baker-lawson"


def _share(value: float) -> float:
    if not 0 < value <= 1:
        raise typer.BadParameter("it is a share, above 0 and at most 1; 10 % is 0.1")
    return value


def _filter(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Which particles count", **settings)


Table = Annotated[Path, typer.Argument(help="A .csv, .parquet or .nc file from `classify` or `extract`.")]
WeightOption = Annotated[Weight, typer.Option(help="What the shares are of.")]
MassLawOption = Annotated[MassLaw | None, typer.Option(help="Work out masses anew, by this law.")]
Where = Annotated[
    str | None, _filter(metavar="CONDITION", help='Such as "d_max_um > 100 and air_temperature_c < -10".')
]
From = Annotated[
    str | None, _filter("--from", metavar="TIME", help="From this time, such as 2015-12-05T17:05.")
]
To = Annotated[str | None, _filter("--to", metavar="TIME", help="Up to this time, or through this date.")]
Campaign = Annotated[str | None, _filter(metavar="NAME", help="Only this campaign.")]
Leg = Annotated[int | None, _filter(metavar="NUMBER", help="Only this leg of it. A report lists them.")]
Include = Annotated[
    list[str] | None, _filter(metavar="HABIT", help="Count this class too, though it is not ice. Repeatable.")
]
Keep = Annotated[
    list[str] | None,
    _filter(metavar="FLAG", help="Count frames flagged shattered, repeated or too_small too. Repeatable."),
]
MaxCutoff = Annotated[
    float,
    _filter(metavar="SHARE", callback=_share, help="Leave out particles on this much of the frame's border."),
]
