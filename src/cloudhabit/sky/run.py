"""One call of `sky genus`, `sky cover` or `sky type`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa

from cloudhabit import __version__
from cloudhabit.core.files import list_files, printable, replacing
from cloudhabit.core.parallel import ordered_map
from cloudhabit.core.run_report import RunReport
from cloudhabit.core.terminal import progress
from cloudhabit.errors import InputError
from cloudhabit.sky.columns import TABLE_FORMAT, schema_for
from cloudhabit.sky.photos import MAX_BYTES, read_photo
from cloudhabit.sky.rows import Answer, PhotoClassifier

OVERLAYS, PLOT_SUFFIX = "overlays", ".days.png"


@dataclass(frozen=True)
class PhotoRun:
    paths: Sequence[Path]
    classifier: PhotoClassifier
    masks: Path | None = None
    workers: int = 1
    contents: Sequence[bytes] | None = None  # in place of reading `paths`, which then only name them
    report: RunReport = field(default_factory=RunReport)

    def files(self) -> list[Path]:
        """Each photo once. What an earlier run wrote is no photo."""
        unique = {
            file.resolve(): file for file in list_files(self.paths) if not file.name.endswith(PLOT_SUFFIX)
        }
        if not self.masks:
            return list(unique.values())
        masks = self.masks.resolve()
        if any(
            (path if path.is_dir() else path.parent).resolve().is_relative_to(masks) for path in self.paths
        ):
            raise InputError(f"{self.masks} holds photos, which masks could overwrite; name another folder")
        return [file for real, file in unique.items() if not real.is_relative_to(masks)]

    def tables(self) -> Iterator[pa.Table]:
        """One table, with all the rows."""
        files, rows = self.files() if self.contents is None else self.paths, []
        taken: set[str] = set()
        jobs = zip_longest(files, self.contents or ())
        answers = ordered_map(partial(_answer, self.classifier), jobs, self.workers)
        for file, answer in zip(progress(files), answers, strict=True):
            if isinstance(answer, InputError):
                self.report.errors.append({"source": printable(file), "error": str(answer)})
                continue
            if self.masks and answer.mask and answer.overlay:
                stem = _free_stem(file.stem, taken)
                _write(self.masks / f"{stem}.png", answer.mask)
                _write(self.masks / OVERLAYS / f"{stem}.jpg", answer.overlay)
                answer.row["mask"] = printable(self.masks / f"{stem}.png")
            rows.append(answer.row)
        if not rows:
            raise InputError(f"Found no usable photo in {', '.join(map(str, self.paths[:3]))}")
        yield pa.Table.from_pylist(rows, schema_for(self.classifier.model.card.task))

    def provenance(self) -> dict[str, Any]:
        card = self.classifier.model.card
        return {
            "format_version": TABLE_FORMAT,
            "cloudhabit_version": __version__,
            "inputs": list(map(printable, self.paths)),
            "model": {"name": card.label, "trained_on": card.data.origin},
            "errors": self.report.errors,
        }


def _answer(classifier: PhotoClassifier, job: tuple[Path, bytes | None]) -> Answer | InputError:
    file, content = job
    try:
        return classifier.answer(
            printable(file), read_photo(_read(file) if content is None else content, file.name)
        )
    except OSError as error:
        return InputError(f"cannot be read: {error.strerror}")
    except InputError as fault:
        return fault


def _read(file: Path) -> bytes:
    if file.exists() and not file.is_file():
        raise InputError("not a regular file")
    with file.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)


def _free_stem(stem: str, taken: set[str]) -> str:
    """Two folders may each hold an IMG_0001, and some file systems take it for img_0001."""
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    free = next(each for each in stems if each.casefold() not in taken)
    taken.add(free.casefold())
    return free


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
