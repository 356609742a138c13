"""Filtering and paging a catalogue."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from cloudhabit.core.tables.text import iso_times
from cloudhabit.particles.browsing.pictures import Sources
from cloudhabit.particles.statistics.selection import condition_of
from cloudhabit.service.explorer.catalogue import Catalogue
from cloudhabit.service.explorer.histograms import Histogram, histograms_of
from cloudhabit.service.explorer.labelbook import LabelBook, Labels
from cloudhabit.service.explorer.queue import Claims
from cloudhabit.service.explorer.schemas import Chosen, Query, Search
from cloudhabit.service.explorer.similarity import Similarity
from cloudhabit.service.explorer.sorting import Sorter

ON_CARDS = (
    "particle_id",
    "source",
    "width",
    "height",
    "pixel_size_um",
    "d_max_um",
    "habit",
    "confidence",
    "flag",
)
ON_CARDS_IF_SORTED = ("time", "air_temperature_c", "aspect_ratio")

type Masks = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Explorer:
    name: str
    catalogue: Catalogue
    sources: Sources
    book: LabelBook
    claims: Claims
    similarity: Similarity
    first_view: str = "all"

    @cached_property
    def histograms(self) -> dict[str, Histogram]:
        return histograms_of(self.catalogue)

    @cached_property
    def sorter(self) -> Sorter:
        return Sorter(self.book, self.similarity)

    def search(self, asked: Search) -> dict[str, Any]:
        """A page of cards, and the counts beside every filter."""
        query, labels = asked.query, self.book.now()
        masks = self._masks(query, labels)
        if query.view == "queue":
            with self.claims.lock:
                page = self._page(asked, masks, labels)
        else:
            page = self._page(asked, masks, labels)
        mine = sum(any(each.labelled_by == asked.by for each in own) for own in labels.standing.values())
        state = {
            "classes": labels.classes,
            "mine": mine,
            "withheld": labels.withheld,
            "features": self.similarity.state,
        }
        return page | state | self._counts(masks, labels)

    def _page(self, asked: Search, masks: Masks, labels: Labels) -> dict[str, Any]:
        query, matching = asked.query, self._passing(masks.values())
        claimed = self.claims.of_others(asked.tab) if query.view == "queue" else []
        free = matching & (self.catalogue.places(claimed) < 0) if claimed else matching
        order = self.sorter.order(query)
        places = np.flatnonzero(free[order])
        first = int(places.searchsorted(asked.start))
        first = first if first < len(places) else 0  # round again, to those that were skipped
        if asked.shown is None:
            rows, last = order[places[first : first + asked.count]], first + asked.count
        else:
            rows, last = self.catalogue.rows_of(asked.shown), 0
        cards = self.cards(rows, labels)
        held = [card["particle_id"] for card in cards] if query.view == "queue" else []
        self.claims.hold(asked.tab, held)
        return {
            "cards": cards,
            "total": int(matching.sum()),
            "with_others": int(matching.sum()) - len(places),
            "first": first,
            "start": int(places[first]) if first else 0,
            "previous": int(places[max(first - asked.count, 0)]) if first else None,
            "next": int(places[last - 1]) + 1 if 0 < last < len(places) else None,
        }

    def chosen_rows(self, chosen: Chosen) -> np.ndarray:
        if not (query := chosen.everything):
            return self.catalogue.rows_of(chosen.ids)
        order = self.sorter.order(query)
        return order[self._passing(self._masks(query, self.book.now()).values())[order]]

    def cards(self, rows: np.ndarray, labels: Labels) -> list[dict[str, Any]]:
        cards = as_records(self.catalogue.take(rows, (*ON_CARDS, *ON_CARDS_IF_SORTED)))
        for card, row in zip(cards, rows, strict=True):
            name = card["particle_id"]
            given = labels.standing.get(name) or filter(None, [self.book.stated.get(name)])
            card["labels"] = [{"method": "file"} | each._asdict() for each in given]
            card |= {"clash": bool(labels.clashing[row]), "disputed": bool(labels.disputed[row])}
        return cards

    def pictures(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        frames, index = self.catalogue.locating(rows), self.similarity.index
        kept = index.kept_pictures(frames["particle_id"].tolist()) if index else {}
        return kept | self.sources.frames(frames[~frames["particle_id"].isin(kept)])

    def _masks(self, query: Query, labels: Labels) -> Masks:
        """The rows that pass each filter that is set."""
        catalogue = self.catalogue
        masks = {"view": _views(labels)[query.view]} if query.view != "all" else {}
        masks |= {
            name: own.within(*query.ranges[name])
            for name, own in self.histograms.items()
            if name in query.ranges
        }
        if query.campaign is not None:
            masks["campaign"] = catalogue.campaigns.where(lambda name: name == query.campaign)
        for leg in catalogue.facts["legs"]:
            if (leg["campaign"], leg["number"]) == (query.campaign, query.leg):
                masks["campaign"] &= self.histograms["time"].within(leg["start"], leg["end"])
        if query.habits:
            masks["habits"] = catalogue.habits.where(lambda name: (name or "") in query.habits)
        if query.labels:
            masks["labels"] = labels.given.where(lambda name: (name or "") in query.labels)
        if query.flags:
            masks["flags"] = catalogue.flags.where(
                lambda cell: all((flag in _split(cell)) == wanted for flag, wanted in query.flags.items())
            )
        if query.counted:
            masks["counted"] = catalogue.counted
        facts = catalogue.facts
        if condition := condition_of(
            query.where, catalogue.table.column_names, facts["classes"], facts["campaigns"]
        ):
            masks["where"] = condition.holds(catalogue.table).to_numpy()
        return masks

    def _passing(self, masks: Iterable[np.ndarray]) -> np.ndarray:
        return reduce(np.logical_and, masks, np.ones(len(self.catalogue), bool))

    def _counts(self, masks: Masks, labels: Labels) -> dict[str, Any]:
        """Each filter counts what all the others let pass."""

        def others(name: str) -> np.ndarray:
            return self._passing(mask for own, mask in masks.items() if own != name)

        flags: Counter[str] = Counter()
        for cell, count in self.catalogue.flags.counts(others("flags")).items():
            flags.update(dict.fromkeys(_split(cell), count))
        # The histogram of time zooms in on its own range, since a campaign spans weeks.
        scopes = {
            name: [masks[own] for own in {"campaign", name if name == "time" else ""} & masks.keys()]
            for name in self.histograms
        }
        return {
            "habits": {
                name or "": count for name, count in self.catalogue.habits.counts(others("habits")).items()
            },
            "labels": {name or "": count for name, count in labels.given.counts(others("labels")).items()},
            "flags": flags,
            "views": {
                name: int(np.count_nonzero(rows & others("view"))) for name, rows in _views(labels).items()
            },
            "histograms": {
                name: own.bars(self._passing(scopes[name]), others(name))
                for name, own in self.histograms.items()
            },
        }


def as_records(table: pa.Table) -> list[dict[str, Any]]:
    """Rows as JSON can hold them."""

    def plain(cell: Any) -> Any:
        return None if isinstance(cell, float) and not np.isfinite(cell) else cell

    columns = [iso_times(each) if pa.types.is_timestamp(each.type) else each for each in table.columns]
    return [
        {name: plain(cell) for name, cell in row.items()}
        for row in pa.table(columns, table.column_names).to_pylist()
    ]


def _views(labels: Labels) -> Masks:
    labelled = labels.given.codes < len(labels.classes)
    return {"queue": ~labelled, "labelled": labelled, "disputed": labels.disputed, "clashes": labels.clashing}


def _split(flags: str | None) -> list[str]:
    return flags.split(";") if flags else []
