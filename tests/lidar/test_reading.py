import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from programs import run
from pyhdf.SD import SD

from cloudhabit.errors import InputError
from cloudhabit.lidar.formats.flags import FIELDS, pack, unpack, word
from cloudhabit.lidar.formats.grid import NOMINAL_ALTITUDES_KM
from cloudhabit.lidar.formats.hdf import utc_times
from cloudhabit.lidar.level1b import depolarisation, pair, read_level1b
from cloudhabit.lidar.masks import read_mask
from cloudhabit.lidar.targets import truth_in
from cloudhabit.lidar.training.simulation import write_hdf


def rewritten(source, path, change):
    file = SD(str(source))
    return write_hdf(path, change({name: file.select(name).get() for name in file.datasets()}))


def test_the_real_mask_decodes_to_the_known_counts(real_masks, tmp_path):
    run("cloudhabit", "lidar", "mask", real_masks[4], "-o", tmp_path / "mask.nc")
    mask = xr.load_dataset(tmp_path / "mask.nc")
    types = mask["feature_type"]
    assert (types.dims, types.shape) == (("profile", "altitude"), (3345, 545))
    native = np.bincount(pack(types.to_numpy()).ravel(), minlength=8)
    assert native.tolist() == [0, 333694, 76814, 14744, 72, 5163, 14376, 784982]
    assert types.attrs["flag_meanings"].split()[4] == "stratospheric_aerosol"
    assert (mask["cloud_subtype"].notnull() == (types == 2)).all()
    assert 0 < float(mask["altitude"].where(types == 5).median()) < 0.3  # the Amazon basin
    assert str(mask["time"].to_numpy()[7]).startswith("2013-05-06T17:37:54.274")


def test_version_3_gets_its_own_names_and_the_places_that_version_4_lists(real_masks, tmp_path):
    (tmp_path / "renamed").write_bytes(real_masks[3].read_bytes())
    old, new = read_mask(tmp_path / "renamed"), read_mask(real_masks[4])
    assert old["feature_type"].attrs["flag_meanings"].split()[4] == "stratospheric_feature"
    assert old["aerosol_subtype"].attrs["flag_meanings"].endswith("other")
    for name in ("latitude", "longitude"):
        np.testing.assert_allclose(old[name], new[name], atol=2e-3)
    assert np.mean(
        pack(old["feature_type"].to_numpy()) == pack(new["feature_type"].to_numpy())
    ) == pytest.approx(0.957, abs=1e-3)


def test_the_nominal_grid_is_the_real_one(real_data):
    np.testing.assert_allclose(
        NOMINAL_ALTITUDES_KM, np.loadtxt(real_data / "lidar/lidar_altitudes_583_km.txt"), atol=1e-3
    )


@given(st.integers(0, 2**32 - 1))
def test_records_survive_unpacking(seed):
    records = np.random.default_rng(seed).integers(2**16, size=(3, 5515), dtype=np.uint16)
    assert np.array_equal(pack(unpack(records)), records)


def test_each_field_has_its_bits():
    values = {name: int(field.of(np.uint16(0b101_1_110_10_01_11_010))) for name, field in FIELDS.items()}
    assert list(values.values()) == [2, 3, 1, 2, 6, 6, 6, 1, 5]


def test_early_years_have_no_leading_zero():
    assert utc_times(np.array([60613.5, np.nan])).astype(str).tolist() == ["2006-06-13T12:00:00.000", "NaT"]


def test_doubtful_truth_is_left_out_and_clear_air_is_kept():
    words = [0, 1, 7, word(feature_type=2, feature_type_qa=1), word(feature_type=2, feature_type_qa=2)]
    words += [
        word(feature_type=2, feature_type_qa=3, phase=2, phase_qa=3),
        word(feature_type=3, feature_type_qa=3, aerosol_subtype=7),
    ]
    mask = xr.Dataset({"flags": ("cell", np.array(words, np.uint16))}, attrs={"product_version": 4})
    assert truth_in(mask, "feature_type").tolist() == [0, 1, 7, 0, 2, 2, 3]
    assert truth_in(mask, "phase").tolist() == [0, 4, 4, 0, 0, 2, 4]
    assert truth_in(mask, "aerosol_subtype").tolist() == [0, 8, 8, 0, 8, 8, 7]
    assert truth_in(mask.assign_attrs(product_version=3), "aerosol_subtype")[-1] == 0


def test_level_1b_masks_every_fill_and_has_weather_on_all_levels(granule, tmp_path):
    def spoil(fields):
        fields["Total_Attenuated_Backscatter_532"][:2, :4] = (-9999, -111, -333, -444), (4, 4, 4, 4)
        fields["Perpendicular_Attenuated_Backscatter_532"][1] = 1
        fields["Temperature"][0, -1] = -9999
        return fields

    data = read_level1b(rewritten(granule[0], tmp_path / "a.hdf", spoil))
    assert int(data["total_532"].isnull().sum()) == 4
    assert float(depolarisation(data)[1, 0]) == pytest.approx(1 / 3)
    assert data["total_1064"].isnull().all("profile").to_numpy().tolist() == [True] * 33 + [False] * 550
    assert data["temperature"][0].isnull().to_numpy().tolist() == (data["altitude"] < -1).to_numpy().tolist()
    assert float(data["pressure"][5].interp(altitude=0)) == pytest.approx(1013.25, rel=1e-3)


def test_subsets_pair_by_shot_time(granule, tmp_path):
    subset = rewritten(
        granule[0], tmp_path / "a.hdf", lambda fields: {k: v[103:500] for k, v in fields.items()}
    )
    records = rewritten(
        granule[1], tmp_path / "b.hdf", lambda fields: {k: v[:20] for k, v in fields.items() if k[:2] != "ss"}
    )
    ours, theirs = pair(read_level1b(subset), read_mask(records))
    assert ours.sizes["profile"] == 300 - 103
    assert np.array_equal(theirs["flags"], read_mask(granule[1])["flags"][103:300])


@pytest.mark.parametrize(
    ("field", "message"), [("Profile_Time", "share no laser shot"), ("Latitude", "different places")]
)
def test_a_pair_that_does_not_match_is_refused(granule, tmp_path, field, message):
    other = rewritten(granule[0], tmp_path / "a.hdf", lambda fields: fields | {field: fields[field] + 50})
    with pytest.raises(InputError, match=message):
        pair(read_level1b(other), read_mask(granule[1]))


@pytest.mark.parametrize("share", [0.00001, 0.001, 0.3, 0.9, 0.999])
def test_a_file_that_is_cut_short_is_named(granule, tmp_path, share):
    whole = granule[1].read_bytes()
    (tmp_path / "cut.hdf").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match="cut short"):
        read_mask(tmp_path / "cut.hdf")


def test_a_wrong_file_is_named_and_nothing_is_written(granule, sheet_file, tmp_path):
    for file, message in {
        granule[0]: "is a Level 1B file",
        sheet_file: "not an HDF4",
        tmp_path / "x": "no file",
    }.items():
        assert message in run("cloudhabit", "lidar", "mask", file, "-o", tmp_path / "mask.nc", status=1)
    assert not list(tmp_path.iterdir())
