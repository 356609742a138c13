import json

import numpy as np
import pandas as pd
import pytest
import xarray
from particle_tables import PROVENANCE, START, census_of, made_up
from typer.testing import CliRunner

import cloudhabit
from cloudhabit.cli.main import app
from cloudhabit.core.tables import netcdf, text, writing
from cloudhabit.errors import InputError
from cloudhabit.particles.aircraft.ames import read_ames
from cloudhabit.particles.mass import LAWS
from cloudhabit.particles.report.habits import habit_charts
from cloudhabit.particles.report.views import views_of
from cloudhabit.particles.statistics.confusion import confusion_among
from cloudhabit.particles.statistics.tally import AREA
from cloudhabit.particles.tables.writing import write_table

CLASSES = ["plate", "column", "sphere"]
SMALL = made_up(
    6,
    CLASSES,
    habit=["plate", "column", "column", "plate", "sphere", "plate"],
    d_max_um=[150, 110, 120, 300, 200, 150],
    area_um2=[6000, 1000, 1000, 500, 30000, 9000],
    cutoff=[0, 0, 0, 0, 0, 0.05],
    time=START + np.array([0, 100, 200, 2000, 2000, 2000], "timedelta64[ms]"),
)


def summarised(folder, *arguments, table=SMALL, suffix=".parquet"):
    write_table([table], table.schema, folder / f"t{suffix}", lambda: PROVENANCE)
    return CliRunner().invoke(app, ["summarise", str(folder / f"t{suffix}"), *map(str, arguments)])


def test_shares_by_area_and_the_distribution_per_micrometre():
    rows = cloudhabit.summarise(SMALL.to_pandas(), "size", "area", bin_edges=[100, 200, 400])
    assert rows.drop(columns=["share_low", "share_high"]).to_numpy().tolist() == [
        [100, 200, "plate", 1, 0.75, 6000, 0.01, 60],
        [100, 200, "column", 2, 0.25, 2000, 0.02, 20],
        [200, 400, "plate", 1, 1, 500, 0.005, 2.5],
        [200, 400, "column", 0, 0, 0, 0, 0],
    ]
    assert ((rows["share_low"] <= rows["share"]) & (rows["share"] <= rows["share_high"])).all()
    assert "In no bin: 1 that touch the border." in rows.attrs["notes"]


def test_the_mass_laws_give_their_published_values():
    sizes, areas = np.array([1000.0, 20]), np.array([0.5e6, 300])
    solid = 910 * np.pi / 6 * 20e-6**3
    assert LAWS["brown-francis"].mass_kg(sizes, areas) == pytest.approx([2.4143e-8, solid], rel=1e-4, abs=0)
    assert LAWS["baker-lawson"].mass_kg(sizes, areas) == pytest.approx([4.9436e-8, solid], rel=1e-4, abs=0)


def test_a_table_has_masses_and_one_without_them_gives_the_same(sheet_file):
    rows = cloudhabit.classify(sheet_file)
    largest = rows.loc[rows["d_max_um"].idxmax()]
    assert largest["mass"] == pytest.approx(0.0121 * (largest["d_max_um"] * 1e-6) ** 1.9, rel=1e-6, abs=0)
    assert "Brown and Francis" in rows.attrs["mass_law"]
    new, old = (cloudhabit.summarise(each, "size", "mass") for each in (rows, rows.drop(columns="mass")))
    pd.testing.assert_frame_equal(new, old, atol=0)


def test_drops_weigh_as_water():
    rows = cloudhabit.summarise(SMALL.to_pandas(), "temperature", "mass", include="sphere").set_index("habit")
    assert rows.loc["sphere", "mass"] == pytest.approx(4.18879e-9, rel=1e-5, abs=0)


def test_weighted_intervals_hold_the_true_share_when_one_habit_is_heavier():
    rng, truth, mean_logs = np.random.default_rng(0), np.array([0.6, 0.3, 0.1]), np.array([0, 1, 2.5])
    habits = rng.choice(3, (1000, 300), p=truth)
    weights = rng.lognormal(mean_logs[habits], 0.7) * (habits == np.arange(3)[:, None, None])
    shares = (truth * np.exp(mean_logs) / (truth @ np.exp(mean_logs)))[:, None]

    def coverage(squares):
        low, high = confusion_among("abc", None).intervals(weights.sum(axis=2), squares)
        return ((low <= shares) & (shares <= high)).mean(axis=1).min()

    assert coverage((weights**2).sum(axis=2)) >= 0.93
    assert coverage(None) < 0.7


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".nc"])
def test_a_table_that_is_read_in_runs_gives_what_pandas_counts(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(writing, "GROUP_ROWS", 70)
    monkeypatch.setattr(netcdf, "GROUP_ROWS", 70)
    monkeypatch.setattr(text, "BLOCK_BYTES", 20_000)
    temperatures = [None] * 100 + np.random.default_rng(0).uniform(-40, 0, 200).tolist()
    table, output = made_up(300, CLASSES, air_temperature_c=temperatures), tmp_path / "s.csv"
    call = ["--by=temperature", "--bin-width=10", "--weight=area", "--where", "d_max_um > 100", "-o", output]
    assert summarised(tmp_path, *call, table=table, suffix=suffix).exit_code == 0
    rows = table.to_pandas().query("d_max_um > 100 and habit != 'sphere'")
    areas = rows.groupby([rows["air_temperature_c"] // 10 * 10, "habit"])["area_um2"].sum()
    found = pd.read_csv(output).set_index(["bin_start", "habit"])["share"]
    assert found.to_dict() == pytest.approx((areas / areas.groupby(level=0).transform("sum")).to_dict())
    assert json.loads(text.sidecar_of(output).read_text())["selection"]["where"] == "d_max_um > 100"


def test_the_report_draws_the_numbers_of_the_summary():
    census, frames = census_of(table := made_up(200, CLASSES))
    chart = next(
        each for each in habit_charts(views_of(frames)[0][0], census, AREA) if each.title.endswith("size")
    )
    plates = cloudhabit.summarise(table.to_pandas(), "size", "area").query("habit == 'plate'")
    cells = [
        f"{100 * row.share:.1f} ({100 * row.share_low:.1f}–{100 * row.share_high:.1f})"
        for row in plates.itertuples()
    ]
    assert chart.numbers["plate, %"].tolist() == cells


def test_netcdf_is_a_grid_of_bins_and_habits(tmp_path):
    assert summarised(tmp_path, "--by=time", "--bin-width=1s", "-o", tmp_path / "s.nc").exit_code == 0
    grid = xarray.load_dataset(tmp_path / "s.nc")
    assert (grid["habit"].values.tolist(), grid["count"].values.tolist()) == (
        ["plate", "column"],
        [[1, 2], [2, 0]],
    )
    assert grid["time_bounds"].values[1].astype("datetime64[s]").astype(str).tolist() == [
        "2011-05-23T21:43:25",
        "2011-05-23T21:43:26",
    ]


def test_icartt_is_read_back_by_the_second(tmp_path):
    output = tmp_path / "CPI_Citation_20110523_R2.ict"
    assert summarised(tmp_path, "--by=time", "--icartt-header=pi_name=Åre,\nÖ", "-o", output).exit_code == 0
    lines = output.read_text("ascii").splitlines()
    assert (lines[1], "REVISION: R2" in lines) == ("Are, O", True)
    rows = pd.read_csv(output, skiprows=int(lines[0].split(",")[0]) - 1, skipinitialspace=True)
    assert rows[["Time_Start", "Time_Stop", "count_plate", "share_column"]].to_numpy().tolist() == [
        [78203, 78204, 1, 0.666667],
        [78205, 78206, 2, 0],
    ]
    assert "count_plate" in [each.name for each in read_ames(output.read_bytes()).variables]


def test_what_cannot_be_summarised_says_why(tmp_path):
    def refusal(*arguments, status=1, **table):
        done = summarised(tmp_path, "-o", tmp_path / "s.ict", *arguments, **table)
        assert (done.exit_code, (tmp_path / "s.ict").exists()) == (status, False)
        return done.output

    assert "time series" in refusal("--by=size")
    assert "--utc-offset" in refusal("--by=time", table=made_up(zone=None))
    assert "--state" in refusal("--by=altitude", table=made_up(state=()))
    assert "whole seconds" in refusal("--by=time", "--bin-width=100ms")
    assert "--include" in refusal("--by=time", "--where", "habit == sphere")
    assert "--output" in refusal("--by=time", "-o", tmp_path / "t.parquet", status=2)
    with pytest.raises(InputError, match="Did you mean 'temperature'"):
        cloudhabit.summarise(SMALL.to_pandas(), "temprature")


@pytest.mark.parametrize(
    "dialect", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "encoding": "utf-8-sig", "index": False}]
)
def test_a_table_that_was_corrected_and_saved_again_gives_the_same(tmp_path, dialect):
    rows = SMALL.to_pandas().assign(exposure_frames=[1, None, 2, 2, 2, 2])
    typed = rows.assign(habit=["Plate", "columns", "column ", "plate", "Sphere", "plate"])
    typed.to_csv(tmp_path / "t.csv", **dialect)
    again, first = (cloudhabit.summarise(each, "time", "area") for each in (tmp_path / "t.csv", rows))
    pd.testing.assert_frame_equal(again, first)
    notes = cloudhabit.summarise(rows.replace("plate", "plaet"), "time").attrs["notes"]
    assert "It has no class 'plaet'." in " ".join(notes)
