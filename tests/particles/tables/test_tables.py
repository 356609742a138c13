import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from particle_tables import PROVENANCE, START, made_up

from cloudhabit.core.tables import writing
from cloudhabit.core.tables.columns import NUMBER, Column
from cloudhabit.core.tables.text import iso_times
from cloudhabit.errors import InputError
from cloudhabit.particles.columns import TABLE_FORMAT
from cloudhabit.particles.tables.reading import open_table, read_table
from cloudhabit.particles.tables.writing import write_table

SUFFIXES = [".csv", ".parquet", ".nc"]
TIMES = np.array([START, "NaT", "2011-05-24T00:00:00"], "datetime64[ms]")


def written(table, path, provenance=PROVENANCE, **options):
    write_table([table], table.schema, path, lambda: provenance, **options)
    return path


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".CSV"])
@pytest.mark.parametrize("zone", ["UTC", None])
@pytest.mark.parametrize("times", [TIMES, None])
def test_every_format_gives_back_the_same_frame(tmp_path, suffix, zone, times):
    table = made_up(
        classes=["plate", "side plane/2"],
        zone=zone,
        state=[Column(name, NUMBER, "1", "") for name in ("2D-S count", "2D_S_count", "=odd", "particle")],
        time=times,
        campaign=["NA", "007", None],
        page=[1, None, 3],
        small_frame=[True, False, False],
        d_max_um=[1 / 3, None, 2.0],
        particle=1.0,
        **{"=odd": None},
    )
    frame, provenance = read_table(written(table, tmp_path / f"Åre{suffix}"))
    pd.testing.assert_frame_equal(frame, table.to_pandas(), check_exact=True)
    assert provenance == PROVENANCE


@given(st.text("=+-@'\",;\t\r\n aé雪", min_size=1))
def test_any_name_survives_a_csv_and_is_no_formula(name):
    with tempfile.TemporaryDirectory() as folder:
        path = written(made_up(1, source=name), Path(folder, "t.csv"))
        assert read_table(path)[0]["source"][0] == name
        with path.open(encoding="utf-8", newline="") as file:
            assert next(csv.DictReader(file))["source"][0] not in "=+-@\t\r"


def test_plain_pandas_reads_the_csv(tmp_path):
    frame = pd.read_csv(written(made_up(time=TIMES), tmp_path / "t.csv"))
    assert list(frame["time"].fillna("")) == ["2011-05-23T21:43:23.094Z", "", "2011-05-24T00:00:00.000Z"]
    assert frame["air_temperature_c"][0] == -20.8
    assert frame["small_frame"].dtype == bool
    assert json.loads((tmp_path / "t.csv.json").read_text())["columns"]["d_max_um"]["unit"] == "um"


def test_a_time_without_a_zone_gets_no_z():
    assert iso_times(pa.array(TIMES[:2])).to_pylist() == ["2011-05-23T21:43:23.094", None]


def test_a_csv_reads_without_its_sidecar(tmp_path):
    table = made_up()
    path = written(table, tmp_path / "t.csv")
    (tmp_path / "t.csv.json").unlink()
    frame, provenance = read_table(path)
    pd.testing.assert_frame_equal(frame, table.to_pandas())
    assert provenance == {}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_rows_stream_and_provenance_comes_last(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(writing, "GROUP_ROWS", 8)
    table, sent = made_up(20), []

    def tables():
        for start in range(0, 20, 3):
            sent.append(start)
            yield table.slice(start, 3)

    write_table(tables(), table.schema, tmp_path / f"t{suffix}", lambda: {"parts": len(sent)})
    frame, provenance = read_table(tmp_path / f"t{suffix}")
    pd.testing.assert_frame_equal(frame, table.to_pandas())
    assert provenance == {"parts": 7}


def test_parquet_bytes_do_not_depend_on_how_rows_arrive(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "GROUP_ROWS", 8)
    table = made_up(20)
    write_table(
        (table.slice(k, 1) for k in range(20)), table.schema, tmp_path / "a.parquet", lambda: PROVENANCE
    )
    assert (tmp_path / "a.parquet").read_bytes() == written(table, tmp_path / "b.parquet").read_bytes()
    assert pq.read_metadata(tmp_path / "a.parquet").num_row_groups == 3


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_run_leaves_the_earlier_output(tmp_path, suffix):
    table = made_up()
    path = written(table, tmp_path / f"t{suffix}")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}

    def failing():
        yield table
        raise InputError("stop")

    with pytest.raises(InputError, match="stop"):
        write_table(failing(), table.schema, path, dict)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_unreadable_tables_are_refused(tmp_path, suffix):
    path = tmp_path / f"t{suffix}"
    with pytest.raises(InputError, match="no file"):
        read_table(path)
    for content in (b"", b"a,b\n1,2\n", b"\xff\xfe\x00garbage"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="particle table"):
            read_table(path)
    with pytest.raises(InputError, match="later release"):
        read_table(written(made_up(), path, {"format_version": TABLE_FORMAT + 1}))


def test_xarray_sees_units_times_and_class_names(tmp_path):
    with xr.open_dataset(written(made_up(time=TIMES), tmp_path / "t.nc")) as data:
        assert data["d_max_um"].attrs["units"] == "um"
        assert data["air_temperature_c"].attrs["standard_name"] == "air_temperature"
        assert list(data["habit"].values) == ["aggregate", "budding_rosette", "bullet_rosette"]
        np.testing.assert_array_equal(data.coords["time"].values, TIMES)
        assert data.attrs["model"] == "habit-fast:0123abcd"


def test_netcdf_does_not_call_the_probes_clock_utc(tmp_path):
    with xr.open_dataset(written(made_up(zone=None), tmp_path / "t.nc"), decode_times=False) as data:
        assert "unknown" in data["time"].attrs["long_name"]
        assert not any(zone in str(data["time"].attrs) for zone in ("UTC", "+00"))


def test_cocpit_columns_and_values(tmp_path):
    table = made_up(
        state=(),
        habit=["plate", "compact_irregular", None],
        flag=[None, "resized", "not_cpi"],
        pixel_size_um=[2.0, None, None],
        area_um2=[400.0, None, None],
        perimeter_um=[80.0, None, None],
        perimeter_to_area_per_um=[0.2, None, None],
        cutoff=0.125,
        p_plate=0.9,
    )
    path = written(table, tmp_path / "t.csv", cocpit=True)
    frame = pd.read_csv(path)
    assert ",".join(frame) == (
        "filename,date,frame width [pixels],frame height [pixels],particle width [microns],"
        "particle height [microns],cutoff [%],aggregate [%],budding rosette [%],bullet rosette [%],"
        "column [%],compact irregular [%],fragment [%],planar polycrystal [%],"
        "rimed [%],sphere [%],classification,"
        "perim [pixels],hull_area [pixels],convex_perim [pixels],blur,contours [#],contrast,"
        "cnt_area [pixels],circularity,solidity,complexity,equiv_d,phi,extreme_points,"
        "filled_circular_area_ratio,roundness,perim_area_ratio"
    )
    expected = {
        "filename": "2011_0523_164323_94_0123456789abcdef-0-30.png",
        "date": "2011-05-23 21:43:23",
        "cutoff [%]": 12.5,
        "planar polycrystal [%]": 90,
        "cnt_area [pixels]": 100,
        "perim [pixels]": 40,
        "perim_area_ratio": 0.4,
    }
    assert frame.loc[0, list(expected)].to_dict() == expected
    assert list(frame["classification"].fillna("")) == ["planar polycrystal", "compact irregular", ""]
    assert frame["cnt_area [pixels]"][1] == -999
    with pytest.raises(InputError, match="COCPIT's columns"):
        read_table(path)


def test_aircraft_variables_follow_cocpits_columns(tmp_path):
    frame = pd.read_csv(written(made_up(), tmp_path / "t.csv", cocpit=True))
    assert list(frame)[32:34] == ["perim_area_ratio", "air_temperature_c"]


def test_importing_the_writer_is_light():
    code = "import sys, cloudhabit.particles.tables.writing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "xarray", "netCDF4", "matplotlib"} & set(loaded)


def test_a_parquet_file_that_pandas_saved_keeps_its_provenance_and_converts(tmp_path):
    rows = made_up().to_pandas().astype({"habit": "category"}).assign(flag=None)
    rows.attrs = PROVENANCE
    rows.set_index("particle_id").to_parquet(tmp_path / "t.parquet")
    groups = list((table := open_table(tmp_path / "t.parquet")).groups())
    write_table(groups, groups[0].schema, tmp_path / "t.nc", lambda: table.provenance)
    again, provenance = read_table(tmp_path / "t.nc")
    pd.testing.assert_frame_equal(again, made_up().to_pandas(), check_like=True)
    assert (provenance, groups[0].schema.field("mass").metadata[b"unit"]) == (PROVENANCE, b"kg")
