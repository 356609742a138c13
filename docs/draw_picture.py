"""Draws the README's picture: a simulated sheet, and what the bundled model makes of it."""

import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

import cloudhabit
from cloudhabit.core.figures import SOFT, class_colours
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.probes.cpi.simulation.sheets import simulate_sheet

SHOWN_PX, ROWS = 404, 13

with tempfile.TemporaryDirectory() as scratch:
    sheet = simulate_sheet(np.random.default_rng(4), datetime(2020, 1, 15, 12))
    sheet.save(path := Path(scratch, sheet.name))
    picture, table = Image.open(path).convert("RGB"), cloudhabit.classify(path).head(ROWS)

figure = Figure(figsize=(11, 3.7), dpi=110, layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=(1.75, 1))
left.imshow(picture)
left.set_ylim(SHOWN_PX, 0)
right.set_ylim(ROWS + 1, -0.5)
right.text(0.06, 0, f"{'':3}{'time':14}{'µm':>4}  habit", family="monospace", size=9, color=SOFT)
for number, row in enumerate(table.itertuples(), 1):
    colour = class_colours(HABITS)[row.habit]
    left.add_patch(Rectangle((row.x, row.y), row.width - 2, row.height - 2, fill=False, ec=colour, lw=2))
    left.text(row.x + 4, row.y + 4, number, va="top", size=8, bbox={"fc": "white", "pad": 1, "lw": 0})
    right.add_patch(Rectangle((0.01, number - 0.5), 0.03, 0.6, color=colour))
    line = (
        f"{number:<3}{row.time:%H:%M:%S}.{row.time.microsecond // 1000:03}  {row.d_max_um:4.0f}  {row.habit}"
    )
    right.text(0.06, number, line, family="monospace", size=9)
for axes, title in ((left, "A sheet (simulated)"), (right, "One row per particle")):
    axes.set_title(title, loc="left", size=10)
    axes.set_axis_off()
figure.savefig(Path(__file__).with_name("picture.png"))
