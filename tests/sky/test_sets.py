import zipfile

import numpy as np
import pytest
import torch
from PIL import Image
from skies import saved, sky

from cloudhabit.core import archives
from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.data.splits import read_ledger
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.training.frozen import KernelRidge
from cloudhabit.ml.training.losses import cell_loss
from cloudhabit.sky.training.augmentation import turned_skies
from cloudhabit.sky.training.collections import read_masked
from cloudhabit.sky.training.horizons import horizon_set
from cloudhabit.sky.training.sets import genus_set, placed_rows, swimcat_set
from cloudhabit.sky.training.simulation import generate_samples

SHARES = {"train": 0.4, "validation": 0.2, "gate": 0.2, "test": 0.2}


def test_near_copies_share_a_split_even_under_another_genus(tmp_path):
    with zipfile.ZipFile(tmp_path / "ccsn.zip", "w") as archive:
        for seed in range(20):
            photo = sky("Ac", seed=seed)
            archive.writestr(f"Ac/{seed}.png", saved(photo))
            copy = photo.transpose(Image.FLIP_LEFT_RIGHT).resize((250, 250)).point(lambda level: 0.8 * level)
            archive.writestr(f"cirrocumulus/{seed}.jpg", saved(copy, "JPEG"))
    rows = genus_set(tmp_path, SHARES, read_ledger(tmp_path / "splits.csv")).rows
    pairs = rows.groupby(rows["id"].str.extract(r"(\d+)")[0])
    assert set(pairs["split"].nunique()) == {1}
    assert (rows["family"].nunique(), set(rows["label"]), rows["split"].nunique()) == (20, {"Ac", "Cc"}, 4)


def test_own_masks_go_by_day_and_are_checked(tmp_path):
    for kind in ("images", "masks"):
        (tmp_path / "own" / kind).mkdir(parents=True)
    for name in (f"202406{day}{hour}0000" for day in range(10, 20) for hour in (10, 14)):
        sky().save(tmp_path / f"own/images/{name}.jpg")
        Image.new("L", (400, 300), 126).save(tmp_path / f"own/masks/{name}.png")
    splits = [row["split"] for row in placed_rows(list(read_masked(tmp_path, "own")), SHARES, ["2024-06-10"])]
    assert (splits[::2], splits[0]) == (splits[1::2], "test")
    Image.new("L", (400, 300), 1).save(tmp_path / f"own/masks/{name}.png")
    with pytest.raises(InputError, match="only the values 0, 64, 126, 255"):
        list(read_masked(tmp_path, "own"))


def test_swimcat_is_grouped_by_its_tables_dates(tmp_path):
    (folder := tmp_path / "swimcat/A-sky/images").mkdir(parents=True)
    sky().save(folder / "A_1img.png")
    with pytest.raises(InputError, match="has no date"):
        swimcat_set(tmp_path)
    (folder.parent / "A_info.csv").write_text("\ufeffSkies\nFILE;Date\n\nA_1img;20140409\n", encoding="utf-8")
    assert swimcat_set(tmp_path).rows[["label", "family"]].to_numpy().tolist() == [["A-sky", "20140409"]]


def test_masks_move_with_their_photos():
    torch.manual_seed(0)
    masks = torch.randint(2, (16, 4, 4), dtype=torch.int16).repeat_interleave(16, 1).repeat_interleave(16, 2)
    images, moved = turned_skies((masks[:, None] * 200).expand(-1, 3, -1, -1).to(torch.uint8), masks)
    assert ((images[:, 0] > 100) == moved).float().mean() > 0.98 > 0.8 > (moved == masks).float().mean()


def test_a_mask_that_allows_two_classes_is_content_with_either():
    def loss(favoured, mask):
        logits = 20 * torch.eye(4)[favoured].view(1, 4, 1, 1).expand(1, 4, 3, 3)
        return float(
            cell_loss(
                logits,
                torch.full((1, 3, 3), mask, dtype=torch.int16),
                Recipe(network="unet", preprocessing="stretch_photo"),
            )[0]
        )

    assert max(loss(1, 0b0110), loss(2, 0b0110), loss(0, 0)) < 1e-3 < 10 < loss(0, 0b0110)


def test_the_teacher_does_not_repeat_a_wrong_label():
    rng, truth = np.random.default_rng(0), np.arange(120) % 2
    labels = np.r_[1 - truth[:4], truth[4:]]
    rows = [{"label": "ab"[k], "split": "train", "family": n} for n, k in enumerate(labels)]
    ridge = KernelRidge(
        Dataset.of(rows, [np.zeros((1, 1))] * 120, "ab"), rng.normal(2 * truth[:, None], 1, (120, 30))
    )
    assert (ridge.unseen_logits.argmax(axis=1) == truth).all()


def test_horizons_are_found_from_patch_features():
    samples = generate_samples(22)
    photos = Dataset.of(
        [{"label": each.label} for each in samples], [each.photo.pixels for each in samples], []
    )
    features = np.array([np.asarray(Image.fromarray(photo).reduce(8)) for photo in photos.images]) / 4
    found, ground = (
        np.array(horizon_set(photos, features, 128).masks) == 8,
        np.array([each.truth == 3 for each in samples]),
    )
    assert (found & ground).sum() / (found | ground).sum() > 0.7


def test_a_collection_that_explodes_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "ccsn.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Ac/a.png", bytes(5_000_000))
    with pytest.raises(InputError, match=r"ccsn\.zip: the archive unpacks to over"):
        genus_set(tmp_path, SHARES, read_ledger(tmp_path / "splits.csv"))
