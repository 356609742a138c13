"""The sky models' experiments: python benchmarks/sky.py hyta|leakage|speed DATA

DATA is the folder of collections that docs/sky.md describes.
`hyta` takes changes to its recipe, as augment=skies.
"""

import io
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cloudhabit.ml.data.splits import read_ledger
from cloudhabit.models.preprocessing import stretch_square
from cloudhabit.models.runtime import softmax
from cloudhabit.sky.cover import THICK, THIN
from cloudhabit.sky.instrument import SKY_COVER, SKY_GENUS
from cloudhabit.sky.photos import read_photo
from cloudhabit.sky.rows import PhotoClassifier
from cloudhabit.sky.training.collections import read_masked
from cloudhabit.sky.training.sets import cover_set, genus_set

HYTA_RECIPE = {
    "network": "unet",
    "preprocessing": "stretch_photo",
    "image_size": 128,
    "augment": "none",
    "epochs": 1,
    "samples_per_epoch": 1600,
    "batch_size": 8,
    "optimizer": "muon",
    "learning_rate": 0.005,
    "schedule": "cosine",
}


def hyta(data):
    """Dev et al.'s protocol: 128 px, no augmentation, and ten random splits of 25 and 7 photos."""
    from cloudhabit.ml.recipe import Recipe
    from cloudhabit.ml.training.loop import predict, train, training_data_from

    samples = list(read_masked(data, "hyta"))
    photos = cover_set(samples, [{}] * len(samples), 128)
    changes = dict(setting.split("=") for setting in sys.argv[3:])
    recipe = Recipe(**HYTA_RECIPE | changes)

    def errors(learnt, held):
        """For each photo and label, the share of its pixels that is missed; NaN if it has none."""
        network = train(training_data_from(learnt, recipe), learnt.sample(2), recipe, SKY_COVER).network
        shares = softmax(predict(network, held.images)[:, : THICK + 1])
        answers = np.digitize(shares[:, THIN] / 2 + shares[:, THICK], (0.3, 0.6))
        return [
            [np.mean(answer[mask == 1 << k] != k) if (mask == 1 << k).any() else np.nan for k in range(3)]
            for answer, mask in zip(answers, held.masks, strict=True)
        ]

    orders = [np.random.default_rng(seed).permutation(len(photos)) for seed in range(10)]
    unseen = np.vstack([errors(photos.take(order[7:]), photos.take(order[:7])) for order in orders])
    for title, table in {"unseen photos": unseen, "photos that it learnt": errors(photos, photos)}.items():
        sky, thin, thick = 100 * np.nanmean(table, axis=0)
        print(f"missed on {title}: sky {sky:.1f} %, thin {thin:.1f} %, thick {thick:.1f} %")


def leakage(data):
    """One model, kernel ridge on a frozen MobileNetV2's stages, under three ways of splitting."""
    import timm
    import torch

    from cloudhabit.ml.training.frozen import KernelRidge

    with tempfile.TemporaryDirectory() as scratch:
        photos = genus_set(
            data,
            dict.fromkeys(("train", "validation", "gate", "test"), 0.25),
            read_ledger(Path(scratch, "splits")),
        )
    network = timm.create_model("mobilenetv2_100.ra_in1k", True, features_only=True).eval()
    changes = (lambda x: x, lambda x: x[:, ::-1], lambda x: x[12:-12, 12:-12])

    @torch.no_grad()
    def features(image):
        views = np.array([stretch_square(change(image), 160) for change in changes], np.float32)
        return torch.cat(
            [maps.mean((2, 3)) for maps in network((torch.tensor(views).movedim(3, 1) - 115) / 58)], 1
        )

    seen = np.array([features(image).numpy() for image in photos.images]).swapaxes(0, 1)
    families, thrice = photos.rows["family"].factorize()[0], photos + photos + photos
    ways = {
        "by near copies": (photos, seen[0], families),
        "by photo": (photos, seen[0], np.arange(len(photos))),
        "by near copies, then augmented": (thrice, np.vstack(seen), np.tile(families, 3)),
        "augmented, then by picture": (thrice, np.vstack(seen), np.arange(len(thrice))),
    }
    for title, (dataset, values, groups) in ways.items():
        # The teacher answers for each group from all the others.
        dataset.rows[["split", "family"]] = [("train", str(group)) for group in groups]
        right = KernelRidge(dataset, values).unseen_logits.argmax(axis=1) == dataset.targets
        copied = np.bincount(families)[families] > 1
        print(
            f"split {title}: {right.mean():.1%}; with a near copy {right[: len(photos)][copied].mean():.1%}"
        )


def speed(data):
    """From a JPEG's bytes to both answers on one core, beside Pillow's decoding of the same file."""
    cv2.setNumThreads(1)
    classifiers = [PhotoClassifier(task.load(task.bundled)) for task in (SKY_GENUS, SKY_COVER)]

    def answer(content):
        photo = read_photo(content)
        return [classifier.answer("", photo) for classifier in classifiers]

    def seconds(work, content):
        started = time.perf_counter()
        work(content)
        return time.perf_counter() - started

    for size in ((640, 480), (4000, 3000), (8000, 6000)):
        Image.open(min(data.glob("hyta/images/*"))).resize(size).save(
            file := io.BytesIO(), "JPEG", quality=92
        )
        ours, decoding = (
            statistics.median(seconds(work, file.getvalue()) for _ in range(7))
            for work in (answer, lambda content: Image.open(io.BytesIO(content)).load())
        )
        print(f"{size[0]} × {size[1]}: {ours:.2f} s, {ours / decoding:.1f} times a full decoding")


if __name__ == "__main__":
    {"hyta": hyta, "leakage": leakage, "speed": speed}[sys.argv[1]](Path(sys.argv[2]))
