"""All that the rest of cloudhabit knows about a probe."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np

from cloudhabit.core.spreadsheets import plain
from cloudhabit.particles.frames import Frame, FrameTime
from cloudhabit.particles.geometry import measure_all, trace_all

if TYPE_CHECKING:
    from cloudhabit.ml.data.datasets import Dataset

FOREIGN = "foreign"  # to a simulator: pictures that are not from the probe


class RawFormat(NamedTuple):
    suffix: str  # such a file goes to `read` even if it does not match, which then says what is wrong
    matches: Callable[[bytes], bool]  # a file's first bytes
    read: Callable[[IO[bytes]], Iterator[Frame]]


@dataclass(frozen=True, kw_only=True)
class Probe:
    name: str
    title: str
    pixel_size_um: float
    dark_particles: bool  # on a bright background
    outline_model: Path | None = None  # for a probe whose particles can be shaded or clear

    read_image: Callable[[bytes, str], list[Frame]]  # from a picture file's bytes and name
    raw_formats: tuple[RawFormat, ...] = ()
    # Mends the times at a file's start, given the last one of the file before.
    continue_times: Callable[[FrameTime, list[FrameTime]], list[FrameTime]] | None = None

    classes: tuple[str, ...]
    not_ice: tuple[str, ...]  # the classes that statistics leave out
    drops: tuple[str, ...] = ()  # the classes to which no mass law for ice applies
    min_habit_px: float = 0  # the maximum dimension under which the classes cannot be told apart
    other_names: Mapping[str, str] = field(default_factory=dict)  # that people give the classes
    bundled_models: tuple[Path, ...]  # each is known by its folder's name, and the first is the default
    habit_by_rules: Callable[[Mapping[str, float]], str]  # from a frame's measures
    # From the kinds, how many of each for training and for each other split, and a seed.
    simulate: Callable[[Sequence[str], int, int, int], Dataset]
    write_demo: Callable[[Path], None]

    @property
    def foreign_flag(self) -> str:
        """The flag of a picture that is not from this probe."""
        return f"not_{self.name}"

    def measure_all(
        self, frames: Sequence[np.ndarray], pixel_sizes_um: Sequence[float | None]
    ) -> list[dict[str, float]]:
        return measure_all(self._shadows(frames), pixel_sizes_um, self.outline_model)

    def outlines(self, frames: Sequence[np.ndarray]) -> list[np.ndarray]:
        return trace_all(self._shadows(frames), self.outline_model)

    def _shadows(self, frames: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        return frames if self.dark_particles else [255 - levels for levels in frames]

    def measure(self, levels: np.ndarray) -> dict[str, float]:
        return self.measure_all([levels], [self.pixel_size_um])[0]

    def class_named(self, name: str, classes: Sequence[str]) -> str | None:
        """The one of `classes` that `name` means, whatever its case, spacing or number."""
        known = {other: own for other, own in self.other_names.items() if own in classes}
        known |= {plain(own): own for own in classes}
        return known.get(plain(name)) or known.get(plain(name).removesuffix("s"))

    def is_ice(self, name: str, parents: Mapping[str, str]) -> bool:
        """A subclass is what its parent is."""
        return self.class_named(parents.get(name, name), self.classes) not in self.not_ice
