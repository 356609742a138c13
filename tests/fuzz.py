"""Fuzzes a parser with atheris: python tests/fuzz.py roi|stamps|aircraft CORPUS -max_total_time=600

Any bytes must give an answer or an InputError. Turn each finding into a test.
Under atheris, `stamps` grows by megabytes an input, so fuzz it in rounds of a minute with -rss_limit_mb=8000.
"""

import io
import sys
import tempfile
import warnings
from contextlib import nullcontext, suppress
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
import roi_writer

if FUZZING := __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["cloudhabit"]) if FUZZING else nullcontext():
    from cloudhabit.errors import InputError
    from cloudhabit.particles.aircraft.join import read_state
    from cloudhabit.particles.probes.cpi import sheets
    from cloudhabit.particles.probes.cpi.clock.times import read_clock
    from cloudhabit.particles.probes.cpi.roi import read_roi
    from cloudhabit.particles.probes.cpi.simulation.sheets import simulate_sheet

NOON = datetime(2020, 2, 5, 12)
AMES_HEAD = b"Doe, Jo\nInstitute\nSimulated\nTEST\n"


def roi(data):
    for frame in read_roi(io.BytesIO(data)):
        assert frame.levels.dtype == np.uint8
        assert frame.levels.size


@cache
def _sheet():
    return simulate_sheet(np.random.default_rng(0), NOON).levels


def stamps(data):
    """The first 24 bytes name the sheet. Each further seven move a patch of it, or paint one."""
    sheet, name, moves = _sheet().copy(), data[:24].decode(errors="replace"), data[24:]
    for x, y, to_x, to_y, width, height, level in (
        np.frombuffer(moves[: len(moves) // 7 * 7], "u1").reshape(-1, 7).tolist()
    ):
        target = sheet[to_y**2 // 64 :, 3 * to_x :][:height, :width]
        patch = sheet[y**2 // 64 :, 3 * x :][: len(target), : target.shape[1]]
        target[: len(patch), : patch.shape[1]] = patch if level % 2 else level
    boxes = sheets.find_frames(sheet)
    assert len(read_clock(sheet, boxes, name).times) == len(boxes)


def aircraft(data):
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "2020-02-05.csv")).write_bytes(data)
        state = read_state([path])
    assert not any(np.isinf(values).any() for values in state.at(np.array([NOON], "M8[ms]"), 5).values())


def seeds(parser):
    light = roi_writer.beam((24, 32))
    start, frame = (
        roi_writer.file_header(shape=light.shape),
        roi_writer.exposure(NOON, [roi_writer.disc(light, 2, 2, 9, 2)]),
    )
    return {
        roi: [
            start + roi_writer.background(NOON, light) + roi_writer.housekeeping(0x484B) + frame,
            start + 2 * frame,
        ],
        stamps: [b"CP20200205_120003_70.png" + bytes(range(7, 21))],
        aircraft: [
            b"Time,Air Temp [C],Altitude (ft)\n43200,-5.5,9000\n43201,-9999,9010\n",
            b"Flight 1\ndate;time;latitude;longitude\n;;deg;deg\n05.02.2020;12:00:00,5;36,1;-97,2\n",
            b"time,air_temperature_c\n2020-02-05T12:00:00Z,-3\n2020-02-05T07:00:01-05:00,-4\n",
            b"17, 1001\n"
            + AMES_HEAD
            + b"1, 1\n2020, 02, 05, 2020, 10, 02\n1\nTime_Start, seconds\n1\n0.1\n-9999\n"
            b"Static_Air_Temp, K\n0\n2\nULOD_FLAG: -7777\n"
            b"Time_Start, Static_Air_Temp\n43200, 2600\n43201, -7777\n",
            b"15 1001\n" + AMES_HEAD + b"1 1\n2020 2 5 2020 7 18\n1\nTime [seconds]\n1\n1\n999\n"
            b"Air temperature [degC]\n0\n0\n43200 -5\n43201 999\n",
        ],
    }[parser]


def survive(parser, data):
    with suppress(InputError), warnings.catch_warnings(action="error"):
        parser(data)


if FUZZING:
    chosen, corpus = {"roi": roi, "stamps": stamps, "aircraft": aircraft}[sys.argv.pop(1)], Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(chosen)):
        (corpus / f"seed-{number}").write_bytes(seed)
    atheris.Setup(sys.argv, lambda data: survive(chosen, data))
    atheris.Fuzz()
