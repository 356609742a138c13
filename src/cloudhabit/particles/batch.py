"""A whole run: parts in, rows out, in order, with an account of what was left out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa

from cloudhabit.parallel import ordered_map
from cloudhabit.particles.clock.times import FrameTime, continue_exposure
from cloudhabit.particles.rows import Method, Outcome, work_on
from cloudhabit.particles.sources import Part

JOB_BYTES = 2**20
JOB_PARTS = 32


@dataclass
class Account:
    """Filled in as a run goes."""

    rows: int = 0
    errors: list[dict[str, str]] = field(default_factory=list)  # source and error
    repeats: list[dict[str, str]] = field(default_factory=list)  # source and the one that it repeats
    warnings: list[str] = field(default_factory=list)

    def notices(self) -> Iterator[str]:
        yield from (f"Skipped {each['source']}: {each['error']}" for each in self.errors)
        yield from (f"Counted once: {each['source']} repeats {each['repeats']}" for each in self.repeats)
        yield from self.warnings


def run_batch(
    parts: Iterable[Part], method: Method, account: Account, workers: int = 1
) -> Iterator[pa.Table]:
    """The rows, a few sheets at a time."""
    first_seen: dict[str, str] = {}
    previous = FrameTime(None, None)
    for outcomes in ordered_map(partial(work_on, method=method), _jobs(parts), workers):
        tables = []
        for outcome in outcomes:
            if (rows := _new_rows(outcome, first_seen, account)) is not None:
                rows, previous = _carry_time_over(rows, previous)
                tables.append(rows)
                account.rows += len(rows)
        if tables:
            yield pa.concat_tables(tables).combine_chunks()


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


def _new_rows(outcome: Outcome, first_seen: dict[str, str], account: Account) -> pa.Table | None:
    if outcome.rows is None:
        account.errors.append({"source": outcome.name, "error": str(outcome.fault)})
        return None
    if not len(outcome.rows):
        account.warnings.append(f"{outcome.name}: the sheet holds no frames")
        return None
    first_id = outcome.rows["particle_id"][0].as_py()
    if first_id in first_seen:
        account.repeats.append({"source": outcome.name, "repeats": first_seen[first_id]})
        return None
    first_seen[first_id] = outcome.name
    return outcome.rows


def _carry_time_over(rows: pa.Table, previous: FrameTime) -> tuple[pa.Table, FrameTime]:
    """An exposure's frames can run on from one sheet to the next, which another worker may have read."""
    own = list(map(FrameTime, rows["time"].to_pylist(), rows["time_source"].to_pylist()))
    times = continue_exposure(previous, own)
    if times != own:
        for name, values in zip(("time", "time_source"), zip(*times, strict=True), strict=True):
            column = rows.schema.field(name)
            rows = rows.set_column(rows.schema.get_field_index(name), column, pa.array(values, column.type))
    return rows, times[-1]
