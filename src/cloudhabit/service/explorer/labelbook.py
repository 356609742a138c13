"""Every frame's label, as the label files and the page's decisions give it."""

import re
import secrets
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock

from cloudhabit.core.spreadsheets import plain
from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.labels.decisions import (
    Decision,
    clashes,
    parents_of,
    read_decisions,
    standing,
    write_decisions,
)
from cloudhabit.particles.labels.reading import SIMULATOR
from cloudhabit.service.explorer.catalogue import Catalogue, Categories

NAME = re.compile(r"\w[\w .,'\u2019@-]{0,79}")
CLASS_NAME = re.compile(r"[^\W\d_]\w{0,39}")


class Stated(NamedTuple):
    """A label in one of the user's own files."""

    habit: str
    labelled_by: str


@dataclass(frozen=True)
class Labels:
    """As they stand at one moment. The arrays have an entry for each row."""

    decisions: list[Decision]
    standing: dict[str, list[Decision]]
    classes: dict[str, str]  # with the parent of each, or ""
    given: Categories  # None where there is no label; the latest where they clash
    clashing: np.ndarray
    disputed: np.ndarray
    withheld: int  # disputes that are not shown, since their frames are held out


@dataclass
class LabelBook:
    catalogue: Catalogue
    path: Path  # of the decisions
    lock: FileLock  # against other tabs, and other people's servers
    classes: Mapping[str, str]
    stated: Mapping[str, Stated] = field(default_factory=dict)
    held_out: Collection[str] = ()  # ids
    # Told of the classes that were made on the page, and of those that are no more.
    on_classes: Callable[[Mapping[str, str], Collection[str]], None] | None = None
    _read: tuple[object, Labels] | None = None
    _reading: threading.Lock = field(default_factory=threading.Lock)

    def now(self) -> Labels:
        with self._reading:
            if not self._read or self._read[0] != self._stamp():
                self._read = self._stamp(), self._labels(read_decisions(self.path))
            return self._read[1]

    def _stamp(self) -> object:
        return self.path.exists() and ((state := self.path.stat()).st_mtime_ns, state.st_size, state.st_ino)

    def _labels(self, decisions: list[Decision]) -> Labels:
        own = standing(decisions)
        habits = {name: each.habit for name, each in self.stated.items()} | {
            name: each[-1].habit for name, each in own.items()
        }
        made = {name: parent for name, parent in parents_of(decisions).items() if name not in self.classes}
        classes = dict.fromkeys([*self.classes, *made, *habits.values()], "") | {**self.classes, **made}
        places, numbers = self.catalogue.places(list(habits)), {name: at for at, name in enumerate(classes)}

        def marked(holds: Callable[[str], object]) -> np.ndarray:
            return np.array([*(bool(holds(name)) for name in habits), False])[places]

        given = Categories(
            [*classes, None], np.array([*map(numbers.get, habits.values()), len(classes)], np.int32)[places]
        )
        clashing = marked(lambda name: clashes(own.get(name, ())))
        disputed = (
            self._against_the_model(given, classes)
            & ~clashing
            & ~marked(lambda name: name in own and own[name][-1].reviewed)
        )
        held = marked(self.held_out.__contains__)
        return Labels(
            decisions, own, classes, given, clashing, disputed & ~held, int((disputed & held).sum())
        )

    def _against_the_model(self, given: Categories, parents: Mapping[str, str]) -> np.ndarray:
        """A model that lacks a subclass is right to give its parent."""
        known, habits = self.catalogue.facts["classes"], self.catalogue.habits
        meant = [name if name is None or name in known else parents[name] or name for name in given.names]
        differs = np.array(
            [[None not in (one, other) and one != other for other in habits.names] for one in meant]
        )
        return differs[given.codes, habits.codes]

    def new_class(self, name: str, parent: str) -> str:
        """Its name as it is stored. It exists once a frame has it."""
        classes = self.now().classes
        if known := next((each for each in classes if plain(name) in (plain(each), f"{plain(each)}s")), None):
            return known
        if not CLASS_NAME.fullmatch(plain(name)):
            raise InputError(
                "A class's name starts with a letter, and has up to 40 letters, digits and spaces"
            )
        if parent and parent not in (roots := [each for each, own in classes.items() if not own]):
            raise InputError(f"No class can be split from '{parent}'. {nearest(parent, roots)}")
        return plain(name)

    def decide(
        self, rows: np.ndarray, habit: str | None, parent: str, by: str, bulk: bool, reviewed: bool
    ) -> str:
        """Label the rows, or accept the model's habit for each if `habit` is None. Gives the action's id."""
        check_name(by)
        frames = self.catalogue.take(rows, ("particle_id", "source", "habit")).to_pylist()
        method = ("bulk" if bulk else "chosen") if habit else "bulk_accepted" if bulk else "accepted"
        when, action = datetime.now(UTC).isoformat(timespec="seconds"), f"d{secrets.token_hex(6)}"
        with self.lock:
            before = self.now()
            parents = ({habit: parent} if habit else {}) | before.classes
            made = [
                Decision(frame["particle_id"], frame.get("source") or "", given, by, when, action)._replace(
                    method=method, reviewed="yes" * reviewed, parent=parents[given]
                )
                for frame in frames
                if (given := habit or frame.get("habit")) in parents
            ]
            if not made:
                raise InputError("There is no suggestion to accept; choose a class")
            self._save(before, [*before.decisions, *made])
        return action

    def withdraw(self, is_meant: Callable[[Decision], bool]) -> None:
        with self.lock:
            before = self.now()
            self._save(before, [each for each in before.decisions if not is_meant(each)])

    def _save(self, before: Labels, decisions: list[Decision]) -> None:
        after = self._labels(decisions)
        if self.on_classes and after.classes != before.classes:
            added = {name: parent for name, parent in after.classes.items() if name not in before.classes}
            self.on_classes(added, before.classes.keys() - after.classes.keys())
        with self._reading:
            write_decisions(self.path, decisions)
            self._read = self._stamp(), after


def check_name(labeller: str) -> None:
    if not NAME.fullmatch(labeller) or labeller == SIMULATOR:
        raise InputError(f"'{labeller}' will not do as a name; give one of letters, digits and spaces")
