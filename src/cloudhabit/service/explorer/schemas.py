"""What the page asks."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_AT_ONCE = 20_000  # labels or pictures
MAX_CARDS = 200

Ids = Annotated[list[str], Field(max_length=MAX_AT_ONCE)]
View = Literal["all", "queue", "labelled", "disputed", "clashes"]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Query(_Request):
    view: View = "all"
    campaign: str | None = None
    leg: int | None = None  # of that campaign
    habits: list[str] = []  # "" is none
    labels: list[str] = []
    flags: dict[str, bool] = {}  # those that a frame must have, or must not
    ranges: dict[str, tuple[float | None, float | None]] = {}  # by column; times in seconds since 1970
    counted: bool = False  # only what a report counts
    where: str = ""
    sort: str = "d_max_um"
    descending: bool = True
    like: Ids = []  # the most similar to these come first


class Search(_Request):
    query: Query = Query()
    tab: str = Field(default="", max_length=64)
    by: str = ""
    start: int = Field(default=0, ge=0)  # a place in the order of all rows, so labelling shifts no page
    count: int = Field(default=48, ge=1, le=MAX_CARDS)
    shown: Annotated[list[str], Field(max_length=MAX_CARDS)] | None = None  # give these cards again instead


class Chosen(_Request):
    ids: Ids = []
    everything: Query | None = None  # in place of `ids`, all that match


class Labelling(Chosen):
    by: str
    habit: str | None = None  # None accepts the model's
    parent: str = ""  # of a new class
    reviewed: bool = False
    existing: Literal["ask", "keep", "replace"] = "ask"  # where one of several has another label


class Download(Chosen):
    format: Literal["csv", "parquet", "nc", "zip", "png"] = "csv"


class Withdrawal(_Request):
    by: str = ""
    particle_id: str = ""
    decision_id: str = ""
