"""One particle in full, and its sheet."""

from typing import Any

from cloudhabit.core.tables.formats import described
from cloudhabit.particles.browsing.pictures import frames_in
from cloudhabit.service.explorer.explorer import Explorer, as_records
from cloudhabit.service.jobs.drawing import as_png


def particle_details(explorer: Explorer, particle_id: str) -> dict[str, Any]:
    rows = explorer.catalogue.rows_of([particle_id])
    table, levels = explorer.catalogue.take(rows), explorer.pictures(rows).get(particle_id)
    return {
        "row": as_records(table)[0],
        "columns": {field.name: described(field) for field in table.schema},
        "outline": [] if levels is None else explorer.sources.probe.outlines([levels])[0].tolist(),
    }


def sheet_of(explorer: Explorer, particle_id: str) -> bytes | None:
    """As a PNG; None for a frame of a raw file, or if the file is gone."""
    parts = explorer.sources.parts(explorer.catalogue.locating(explorer.catalogue.rows_of([particle_id])))
    part, ids = next(parts, (None, set()))
    return (
        as_png(part.content)[0] if part and isinstance(part.content, bytes) and frames_in(part, ids) else None
    )
