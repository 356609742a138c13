from dataclasses import replace

import numpy as np
import pytest
from samples import png

from cloudhabit.core.run_report import to_dataframe
from cloudhabit.particles.frames import Frame, content_id
from cloudhabit.particles.probes.cpi.pictures import decode
from cloudhabit.particles.probes.cpi.probe import CPI
from cloudhabit.particles.probes.known import PROBES
from cloudhabit.particles.rows import RowSettings
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.statistics.census import take_census
from cloudhabit.particles.statistics.selection import Selection
from cloudhabit.particles.tables.reading import open_table


def one_frame(data, name):
    levels = decode(data).levels
    return [Frame(f"{content_id(levels)}-0-0", levels, foreign=not levels.any())]


def test_a_new_probe_is_one_record(tmp_path, monkeypatch):
    probe = replace(
        CPI, name="new", pixel_size_um=10, dark_particles=False, read_image=one_frame, not_ice=("plate",)
    )
    square = np.zeros((200, 200), np.uint8)
    (tmp_path / "blank.png").write_bytes(png(square))
    square[50:90, 50:90] = 255
    (tmp_path / "square.png").write_bytes(png(square))
    table = to_dataframe(ParticleRun([tmp_path], RowSettings(probe=probe)))
    assert (table["flag"][0], table.attrs["probe"]) == ("not_new", "new")
    assert table["length_um"][1] == pytest.approx(400)
    monkeypatch.setitem(PROBES, "new", probe)
    assert take_census(open_table(table.assign(habit=["sphere", "plate"])), Selection()).left_out == (
        "plate",
    )
