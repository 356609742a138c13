"""A selection as a table, a zip of pictures or a montage."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from cloudhabit.api.browsing import MAX_IN_MONTAGE
from cloudhabit.core.tables.columns import TEXT
from cloudhabit.core.tables.formats import GROUP_ROWS
from cloudhabit.errors import InputError
from cloudhabit.particles.browsing.pictures import MOVED, png_of
from cloudhabit.particles.tables.writing import write_table
from cloudhabit.service.explorer.explorer import Explorer
from cloudhabit.service.explorer.schemas import MAX_AT_ONCE

MONTAGE_COLUMNS = 8
RUN_PICTURES = 1000


def write_selection(explorer: Explorer, rows: np.ndarray, path: Path) -> None:
    """The suffix of `path` picks what it is."""
    most = {".zip": MAX_AT_ONCE, ".png": MAX_IN_MONTAGE}.get(path.suffix, len(rows))
    if not 0 < len(rows) <= most:
        raise InputError(f"That takes 1 to {max(most, 1):,} particles, not {len(rows):,}; select others")
    if path.suffix == ".zip":
        _write_pictures(explorer, rows, path)
    elif path.suffix == ".png":
        _write_montage(explorer, rows, path)
    else:
        provenance = explorer.catalogue.facts["provenance"]
        notice = f"These are {len(rows):,} chosen rows of a table of {len(explorer.catalogue):,}."
        provenance = provenance | {"warnings": [notice, *provenance.get("warnings", [])]}
        schema = next(_tables(explorer, rows[:1])).schema
        write_table(_tables(explorer, rows), schema, path, lambda: provenance)


def _tables(explorer: Explorer, rows: np.ndarray) -> Iterator[pa.Table]:
    """With each frame's `label`, unless it has none or they clash."""
    labels = explorer.book.now()
    names = np.array(labels.given.names, object)
    for start in range(0, len(rows), GROUP_ROWS):
        table = explorer.catalogue.take(run := rows[start : start + GROUP_ROWS])
        given = pa.array(names[labels.given.codes[run]], TEXT, mask=labels.clashing[run])
        yield table if "label" in table.column_names else table.append_column("label", given)


def _write_pictures(explorer: Explorer, rows: np.ndarray, path: Path) -> None:
    rows = np.sort(rows)  # so that few sheets are read twice
    with zipfile.ZipFile(path, "w") as archive:
        for start in range(0, len(rows), RUN_PICTURES):
            for name, levels in _pictures(explorer, rows[start : start + RUN_PICTURES]).items():
                archive.writestr(re.sub(r"[^\w-]", "_", name) + ".png", png_of(levels))


def _write_montage(explorer: Explorer, rows: np.ndarray, path: Path) -> None:
    from cloudhabit.core.figures import save_figure
    from cloudhabit.particles.browsing.montage import draw_montage

    frames, found = explorer.catalogue.take(rows).to_pandas(), _pictures(explorer, rows)
    pictures = [found[name] for name in frames["particle_id"]]
    save_figure(draw_montage(pictures, frames, min(MONTAGE_COLUMNS, len(rows)), same_scale=True), path)


def _pictures(explorer: Explorer, rows: np.ndarray) -> dict[str, np.ndarray]:
    found = explorer.pictures(rows)
    if lost := set(explorer.catalogue.locating(rows)["particle_id"]) - found.keys():
        raise InputError(f"{len(lost):,} of these frames' files have moved or changed. {MOVED}")
    return found
