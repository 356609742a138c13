import numpy as np
import pytest
from PIL import Image

from cloudhabit.errors import InputError
from cloudhabit.lidar import air
from cloudhabit.lidar.channels import SURFACE_KM, channel, locate, located_features
from cloudhabit.lidar.curtains import curtain_of, noise_of
from cloudhabit.lidar.formats.flags import CLEAR, CLOUD, NO_SIGNAL, word
from cloudhabit.lidar.formats.grid import NOMINAL_ALTITUDES_KM as ALTITUDES
from cloudhabit.lidar.level1b import read_level1b
from cloudhabit.lidar.masks import read_mask
from cloudhabit.lidar.training import physics
from cloudhabit.lidar.training.browse import backscatter_in, read_browse
from cloudhabit.lidar.training.generator import Scene
from cloudhabit.lidar.training.physics import noise_alone, observe
from cloudhabit.lidar.training.sets import curtain_set, find_pairs
from cloudhabit.lidar.training.simulation import scene_in, write_generated, write_pair
from cloudhabit.ml.data.splits import read_ledger

SHARES = {"train": 0.7, "validation": 0.1, "gate": 0.1, "test": 0.1}


def seen(layer=CLEAR, between=(2, 3), night=True):
    words = np.full((600, 583), CLEAR, np.uint16)
    words[:, (between[0] < ALTITUDES) & (between[1] > ALTITUDES)] = layer
    return observe(Scene(words, np.zeros(600), 15, 11), night, np.random.default_rng(0))


def test_clear_air_gives_the_molecular_signal(monkeypatch):
    monkeypatch.setattr(physics, "MAX_HAZE", 0)
    monkeypatch.setattr(physics, "CALIBRATION", (1, 1))
    temperature, pressure = air.model_atmosphere(ALTITUDES)
    unattenuated = air.molecular_backscatter(pressure, temperature)[540:560].mean()
    # Air's optical depth at 532 nm is about 0.11.
    assert seen()[0]["total_532"][:, 540:560].mean() / unattenuated == pytest.approx(
        np.exp(-2 * 0.105), abs=0.04
    )


def test_a_thick_water_cloud_hides_what_is_below():
    signals, words = seen(word(feature_type=CLOUD, phase=2, cloud_subtype=1))
    assert (words[:, ALTITUDES < 2] == NO_SIGNAL).mean() > 0.95
    assert abs(signals["total_532"][:, ALTITUDES < 2].mean()) < 3e-5


def test_ice_depolarises():
    signals, _ = seen(word(feature_type=CLOUD, phase=1, cloud_subtype=6), (9, 10))
    total, across = (
        signals[name][:, (ALTITUDES > 9) & (ALTITUDES < 10)].sum()
        for name in ("total_532", "perpendicular_532")
    )
    assert 0.15 < across / (total - across) < 0.5


def test_noise_is_averaged_on_board_and_is_worse_by_day():
    noise = noise_alone(np.full(600, 5e-3), np.random.default_rng(0))
    assert np.array_equal(noise[0::3, 88:288], noise[2::3, 88:288])
    assert noise[:, 88:288].std() == pytest.approx(5e-3 / 6**0.5, rel=0.03)
    assert noise_of(noise).mean() == pytest.approx(5e-3, rel=0.05)
    assert noise_of(seen(night=False)[0]["total_532"]).mean() > 2 * noise_of(seen()[0]["total_532"]).mean()


def test_channels_keep_the_signal_and_features_are_located(granule):
    level1b, types = read_level1b(granule[0]), read_mask(granule[1])["feature_type"].to_numpy().T
    curtain = curtain_of(level1b)
    np.testing.assert_allclose(
        channel(curtain, "total_532").T, level1b["total_532"].clip(max=2), rtol=0.03, atol=4e-5
    )
    found = locate(curtain)[33:578]
    assert found[types == CLEAR].mean() < 0.1 < 0.6 < found[types == CLOUD].mean()
    features = located_features(curtain, 0)[:, 450]
    assert len(np.unique(features, axis=0)) < 583 // 4
    # The statistics change exactly where a layer, or the ground's echo, begins or ends.
    zones = np.digitize(channel(curtain, "height")[:, 450], SURFACE_KM)
    edges = np.diff(locate(curtain)[:, 450]) | (np.diff(zones) != 0)
    assert np.array_equal(np.diff(features, axis=0).any(axis=1), edges)


def test_tiles_are_split_by_granule(tmp_path):
    write_generated(tmp_path, 4, 18)
    (bare := min(tmp_path.glob("*_L1-*"))).rename(bare.with_suffix(".download"))
    (tmp_path / "notes.txt").write_text("no granule")
    dataset = curtain_set(
        find_pairs(tmp_path), "phase", SHARES, 100, read_ledger(tmp_path / "splits.csv")
    ).labelled
    assert dataset.rows.groupby("source")["split"].agg(set).map(len).tolist() == [1] * 4
    assert (len(dataset), dataset.rows["split"].nunique(), dataset.origin) == (8, 4, "simulated")
    min(tmp_path.glob("*VFM*")).unlink()
    with pytest.raises(InputError, match="No feature mask"):
        find_pairs(tmp_path)


def test_a_real_mask_gives_a_pair_that_bears_it_out(real_masks, tmp_path):
    real = read_mask(real_masks[4]).isel(profile=slice(1500, 2100))
    files = write_pair(tmp_path, scene_in(real), 0, True, np.random.default_rng(0))
    assert np.array_equal(read_mask(files[1])["flags"], real["flags"])
    total, types = read_level1b(files[0])["total_532"].to_numpy()[:, 33:578], real["feature_type"].to_numpy()
    assert total[types == CLOUD].mean() > 20 * abs(total[types == NO_SIGNAL].mean())


def test_browse_pictures_line_up_with_their_mask(real_data, tmp_path):
    level1b, types = read_browse(real_data / "lidar/browse")
    total = level1b["total_532"].to_numpy()[:, 33:578]
    contrast = [total[np.roll(types, shift, 1) == CLOUD].mean() for shift in (-8, 0, 8)]
    assert max(contrast) == contrast[1] > 5 * total[types == CLEAR].mean()
    Image.new("RGB", (10, 10)).save(tmp_path / "small.png")
    with pytest.raises(InputError, match="1300 × 667"):
        backscatter_in(tmp_path / "small.png")
