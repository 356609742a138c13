"""A particle table as the page needs it: cached in Arrow's own format, which is mapped and not read."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cloudhabit.core.cache import cached_path
from cloudhabit.core.files import replacing
from cloudhabit.core.tables.columns import TEXT
from cloudhabit.errors import InputError
from cloudhabit.particles.browsing.pictures import LOCATING
from cloudhabit.particles.mass import DEFAULT_LAW
from cloudhabit.particles.statistics.census import Census, take_census
from cloudhabit.particles.statistics.columns import needed_columns
from cloudhabit.particles.statistics.selection import Selection, with_mass
from cloudhabit.particles.statistics.survey import respelt
from cloudhabit.particles.tables.reading import ParticleTable

COUNTED = "counted by the report"  # a column of the cache alone


@dataclass(frozen=True)
class Categories:
    names: list[str | None]
    codes: np.ndarray  # of each row

    def where(self, holds: Callable[[Any], bool]) -> np.ndarray:
        return np.array([holds(name) for name in self.names], bool)[self.codes]

    def counts(self, among: np.ndarray) -> dict[str | None, int]:
        return dict(
            zip(self.names, np.bincount(self.codes[among], minlength=len(self.names)).tolist(), strict=True)
        )


@dataclass(frozen=True)
class Catalogue:
    path: Path
    table: pa.Table
    counted: np.ndarray
    facts: dict[str, Any]  # classes, campaigns, legs, in_utc and provenance

    def __len__(self) -> int:
        return len(self.table)

    def columns(self, names: Sequence[str]) -> pd.DataFrame:
        return needed_columns(self.table, names)

    @cached_property
    def habits(self) -> Categories:
        return self._categories("habit")

    @cached_property
    def campaigns(self) -> Categories:
        return self._categories("campaign")

    @cached_property
    def flags(self) -> Categories:
        return self._categories("flag")

    def _categories(self, name: str) -> Categories:
        codes, names = pd.factorize(self.columns([name])[name], sort=True)
        return Categories([*names, None], np.where(codes < 0, len(names), codes).astype(np.int32))

    def places(self, ids: Sequence[str]) -> np.ndarray:
        """For each row, the place of its id among `ids`, or -1."""
        return pc.index_in(self.table["particle_id"], pa.array(ids, TEXT)).fill_null(-1).to_numpy()

    def rows_of(self, ids: Sequence[str]) -> np.ndarray:
        """The first row of each."""
        places = self.places(distinct := list(dict.fromkeys(ids)))
        rows = np.flatnonzero(places >= 0)
        found, first = np.unique(places[rows], return_index=True)
        if len(found) < len(distinct):
            raise InputError("The table has no such particle; reload the page")
        return rows[first]

    def take(self, rows: np.ndarray, names: Iterable[str] | None = None) -> pa.Table:
        """Arrow would join each column's chunks first, and so read it all."""
        table = self.table.select(
            [name for name in self.table.column_names if names is None or name in names]
        )
        order, pieces, start = np.argsort(rows), [], 0
        ascending = rows[order]
        for batch in table.to_batches():
            own = ascending[slice(*ascending.searchsorted([start, start + len(batch)]))]
            pieces += [batch.take(own - start)] if len(own) else []
            start += len(batch)
        return pa.Table.from_batches(pieces, table.schema).take(np.argsort(order))

    def locating(self, rows: np.ndarray) -> pd.DataFrame:
        return self.take(rows, LOCATING).to_pandas()


def open_catalogue(key: object, make_table: Callable[[], ParticleTable]) -> Catalogue:
    """`key` changes whenever the table would, which is only made if it is not in the cache."""
    if not (path := cached_path(".arrow", key)).exists():
        _write(take_census(make_table(), Selection()), path)
    table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    facts = json.loads(table.schema.metadata[b"facts"])
    return Catalogue(
        path, table.drop_columns(COUNTED).replace_schema_metadata(), table[COUNTED].to_numpy(), facts
    )


def _write(census: Census, path: Path) -> None:
    if not census.survey.days:
        raise InputError(f"{census.table.name} has no rows")
    groups = _groups(census)
    schema = (first := next(groups)).schema.with_metadata({"facts": json.dumps(_facts(census))})
    with replacing(path) as draft, pa.ipc.new_file(str(draft), schema) as writer:
        writer.write_table(first)
        for group in groups:
            writer.write_table(group)


def _groups(census: Census) -> Iterator[pa.Table]:
    names, clock = ["habit", "flag", "cutoff"], pa.timestamp("ms", "UTC" if census.survey.in_utc else None)
    for group in (respelt(each, census.survey) for each in census.table.groups()):
        group = group if "mass" in group.column_names else with_mass(group, DEFAULT_LAW)
        if (at := group.schema.get_field_index("time")) >= 0:
            group = group.set_column(at, group.field(at).with_type(clock), group[at].cast(clock, safe=False))
        frames = needed_columns(group, names)
        yield group.append_column(COUNTED, pa.array(census.marked(frames)["kept"]))


def _facts(census: Census) -> dict[str, Any]:
    legs = [
        {"campaign": leg.campaign, "number": leg.number, "kind": leg.kind}
        | {"start": leg.start.timestamp(), "end": leg.end.timestamp()}
        for leg in census.legs
    ]
    return {
        "classes": census.classes if census.classified else [],
        "model": census.model_names if census.classified else None,
        "campaigns": sorted(census.survey.days),
        "legs": legs,
        "in_utc": census.survey.in_utc,
        "provenance": census.table.provenance,
    }
