"""The orders in which the page can show its rows."""

from functools import lru_cache

import numpy as np

from cloudhabit.errors import InputError
from cloudhabit.service.explorer.labelbook import LabelBook
from cloudhabit.service.explorer.queue import most_informative_first
from cloudhabit.service.explorer.schemas import Query
from cloudhabit.service.explorer.similarity import Similarity

NUMBERS = ("d_max_um", "confidence", "time", "air_temperature_c", "aspect_ratio")
KEPT_ORDERS = 4  # of each kind


class Sorter:
    def __init__(self, book: LabelBook, similarity: Similarity) -> None:
        self.book, self.catalogue, self.similarity = book, book.catalogue, similarity
        self.by_likeness = lru_cache(KEPT_ORDERS)(self._by_likeness)
        self.by_column = lru_cache(KEPT_ORDERS)(self._by_column)
        # It changes only with the classes, so that labelling does not shuffle the pages.
        self.by_worth = lru_cache(1)(lambda _: most_informative_first(self.catalogue, book.now()))

    def order(self, query: Query) -> np.ndarray:
        """Of all the rows."""
        if query.like and self.similarity.index:
            return self.by_likeness(tuple(query.like))
        if query.view == "queue":
            return self.by_worth(frozenset(self.book.now().classes))
        return self.by_column(query.sort, -1 if query.descending else 1)

    def _by_likeness(self, ids: tuple[str, ...]) -> np.ndarray:
        assert self.similarity.index
        return _rising(-self.similarity.index.similarity(self.catalogue.rows_of(ids).tolist()))

    def _by_column(self, name: str, sign: int) -> np.ndarray:
        if categories := {"habit": self.catalogue.habits, "flag": self.catalogue.flags}.get(name):
            sizes = np.nan_to_num(self._numbers("d_max_um"))
            largest_first = -sizes / (sizes.max() + 1)
            return _rising(np.where(categories.where(bool), sign * categories.codes + largest_first, np.nan))
        if name not in NUMBERS:
            raise InputError(f"The page does not sort by '{name}'")
        return _rising(sign * self._numbers(name))

    def _numbers(self, name: str) -> np.ndarray:
        cells = self.catalogue.columns([name])[name].to_numpy()
        return np.where(np.isnan(cells), np.nan, cells.astype(float))


def _rising(keys: np.ndarray) -> np.ndarray:
    """Rows without a value come last. Numpy's quick sort takes no NaN."""
    return np.argsort(np.where(np.isnan(keys), np.inf, keys))
