"""Simulated sheets, laid out as CPIview does, with the truth about each frame."""

import csv
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from cloudhabit.particles.frames import content_id
from cloudhabit.particles.probes.cpi.clock.fonts import print_header, print_stamp
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.probes.cpi.palette import PALETTE, PAPER
from cloudhabit.particles.probes.cpi.sheets import HEADER_HEIGHT, SHEET_SHAPE, Box
from cloudhabit.particles.probes.cpi.simulation.particles import simulate_frame

STAMP_WIDTH, STAMP_HEIGHT = 48, 28
DEMO_START = datetime(2020, 1, 15, 12)
DEMO_SHEETS = 5


@dataclass(frozen=True)
class Sheet:
    levels: np.ndarray
    boxes: list[Box]
    habits: list[str]
    times: list[datetime]

    @property
    def name(self) -> str:
        last = self.times[-1]
        return f"CP{last:%Y%m%d_%H%M%S}_{last.microsecond // 1000}.png"

    def save(self, path: Path) -> None:
        image = Image.fromarray(self.levels)
        image.putpalette(PALETTE.tobytes())
        image.save(path)


def simulate_sheet(rng: Generator, start: datetime = DEMO_START) -> Sheet:
    """Fill a sheet row by row, going round the habits."""
    sheet = Sheet(np.full(SHEET_SHAPE, PAPER, np.uint8), [], [], [])
    print_header(sheet.levels, start)
    x, y, next_y, time = 0, HEADER_HEIGHT, HEADER_HEIGHT, start
    for turn in count(int(rng.integers(len(HABITS)))):
        habit = HABITS[turn % len(HABITS)]
        frame = simulate_frame(rng, habit)
        height, width = frame.shape
        if x + max(width, STAMP_WIDTH) > SHEET_SHAPE[1]:
            x, y = 0, next_y
        if y + height + STAMP_HEIGHT > SHEET_SHAPE[0]:
            break
        box = Box(x, y, width, height)
        box.of(sheet.levels)[:] = frame
        print_stamp(sheet.levels, box, time)
        sheet.boxes.append(box)
        sheet.habits.append(habit)
        sheet.times.append(time)
        x, next_y = x + max(width, STAMP_WIDTH) + 1, max(next_y, y + height + STAMP_HEIGHT)
        time += timedelta(milliseconds=int(rng.integers(20, 900)))
    return sheet


def write_demo(data: Path) -> None:
    """A made-up climb through a cloud: sheets a minute apart, their labels and the aircraft's state."""
    rng = np.random.default_rng(0)
    for folder in ("campaigns/simulated", "labels", "aircraft"):
        (data / folder).mkdir(parents=True, exist_ok=True)
    labels = [("particle_id", "source", "habit", "labelled_by")]
    for minute in range(DEMO_SHEETS):
        sheet = simulate_sheet(rng, DEMO_START + timedelta(minutes=minute))
        sheet.save(data / "campaigns/simulated" / sheet.name)
        for box, habit in zip(sheet.boxes, sheet.habits, strict=True):
            labels.append((f"{content_id(sheet.levels)}-{box.x}-{box.y}", sheet.name, habit, "simulator"))
    state = [("time", "air_temperature_c", "pressure_altitude_m")] + [
        (
            (DEMO_START + timedelta(seconds=second)).isoformat() + "Z",
            f"{-11 - 0.065 * second:.2f}",
            str(4000 + 10 * second),
        )
        for second in range(60 * DEMO_SHEETS)
    ]
    for name, rows in (("labels/simulated.csv", labels), ("aircraft/simulated.csv", state)):
        with (data / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
