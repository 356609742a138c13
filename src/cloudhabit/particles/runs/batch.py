"""A whole run: parts in, rows out, in order, with a report of what was left out."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import PurePath

import pyarrow as pa

from cloudhabit.core.run_report import RunReport
from cloudhabit.core.tables.columns import schema_of
from cloudhabit.particles.frames import FrameTime
from cloudhabit.particles.probes.probe import Probe
from cloudhabit.particles.rows import Outcome, RowSettings, work_on
from cloudhabit.particles.runs.journal import Journal
from cloudhabit.particles.sources import Part

JOB_BYTES = 2**21
JOB_PARTS = 32
TABLE_ROWS = 2048

# Does as `map` does, in this process, on several cores or on a cluster.
Mapper = Callable[[Callable[[list[Part]], list[Outcome]], Iterable[list[Part]]], Iterable[list[Outcome]]]


def run_batch(
    parts: Iterable[Part],
    row_settings: RowSettings,
    report: RunReport,
    mapper: Mapper = map,
    journal: Journal | None = None,
) -> Iterator[pa.Table]:
    """The rows, a few thousand at a time. Parts that `journal` knows are not worked on again."""

    def work(parts: Iterable[Part]) -> Iterator[Outcome]:
        return chain.from_iterable(mapper(partial(work_on, row_settings=row_settings), _jobs(parts)))

    schema = schema_of(row_settings.draft_columns)
    first_seen: dict[int, str] = {}
    previous = FrameTime(None, None)
    waiting: list[pa.RecordBatch] = []
    given = report.rows
    for outcome in journal.recall(parts, work) if journal else work(parts):
        if (rows := _new_rows(outcome, schema, first_seen, report)) is not None:
            rows, previous = _carry_time_over(rows, previous, row_settings.probe)
            waiting.append(rows)
            report.rows += len(rows)
        report.rows_by_part.append(0 if rows is None else len(rows))
        if report.rows >= given + TABLE_ROWS:
            yield pa.Table.from_batches(waiting).combine_chunks()
            waiting, given = [], report.rows
    if waiting:
        yield pa.Table.from_batches(waiting).combine_chunks()


def _jobs(parts: Iterable[Part]) -> Iterator[list[Part]]:
    job, size = [], 0
    for part in parts:
        job.append(part)
        size += len(part.content) if isinstance(part.content, bytes) else JOB_BYTES // 4
        if size >= JOB_BYTES or len(job) == JOB_PARTS:
            yield job
            job, size = [], 0
    if job:
        yield job


def _new_rows(
    outcome: Outcome, schema: pa.Schema, first_seen: dict[int, str], report: RunReport
) -> pa.RecordBatch | None:
    if outcome.rows is None:
        report.errors.append({"source": outcome.name, "error": str(outcome.fault)})
        return None
    rows = pa.ipc.read_record_batch(outcome.rows, schema)
    if not len(rows):
        report.warnings.append(f"{outcome.name}: the sheet holds no frames")
        return None
    own, sought = _marks(outcome.name, rows)
    if earlier := next((first_seen[mark] for mark in sought if mark in first_seen), None):
        report.repeats.append({"source": outcome.name, "repeats": earlier})
        return None
    first_seen |= dict.fromkeys(own, outcome.name)
    return rows


def _marks(name: str, rows: pa.RecordBatch) -> tuple[list[int], list[int]]:
    """What these rows are known by, and what would show that they came before.

    A JPEG or grey copy has other pixels, but its frames lie in the same places and have the same time.
    """
    first = rows.slice(0, 1).select(["particle_id", "y", "time", "flag"]).to_pylist()[0]
    own = [hash((first["particle_id"], len(rows) == 1))]  # a crop is no repeat of its whole sheet
    if not first["y"] or not first["time"]:  # no sheet, or none that could be told from another
        return own, own
    places = [rows[side].to_numpy().tobytes() for side in ("x", "y", "width", "height")]
    layout, is_lossy = (*places, first["time"].replace(microsecond=0)), "lossy" in (first["flag"] or "")
    own += [hash((layout, PurePath(name).stem)), hash((layout, is_lossy))]
    return own, [*own[:2], hash((layout, True)), *[hash((layout, False))] * is_lossy]


def _carry_time_over(
    rows: pa.RecordBatch, previous: FrameTime, probe: Probe
) -> tuple[pa.RecordBatch, FrameTime]:
    """An exposure's frames can run on from one sheet to the next, which another worker may have read."""
    own = list(map(FrameTime, rows["time"].to_pylist(), rows["time_source"].to_pylist(), strict=True))
    times = probe.continue_times(previous, own) if probe.continue_times else own
    if times != own:
        for name, values in zip(("time", "time_source"), zip(*times, strict=True), strict=True):
            column = rows.schema.field(name)
            rows = rows.set_column(rows.schema.get_field_index(name), column, pa.array(values, column.type))
    return rows, times[-1]
