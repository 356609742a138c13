"""Score a habit model on real particles, as `cloudhabit classify` gives them.

Usage: python benchmarks/habits.py CAMPAIGNS CLASS_FOLDERS SKY_PHOTOS_ZIP [--model REF] [--split NAME]...
"""

import argparse
import io
import tempfile
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image

import cloudhabit
from cloudhabit.ml.data.copies import orientations
from cloudhabit.ml.metrics import score_targets
from cloudhabit.mlops.references import open_model
from cloudhabit.models.runtime import Model
from cloudhabit.particles.columns import MAX_CUTOFF
from cloudhabit.particles.labels.joining import read_frames
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.statistics.census import take_census
from cloudhabit.particles.statistics.selection import Selection
from cloudhabit.particles.tables.reading import open_table

LABELS = Path(__file__).parents[1] / "labels" / "cpi.csv"
SIZE_BINS_UM = [0, 30, 40, 50, 100, 300, np.inf]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("campaigns", "class_folders", "sky_photos_zip"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--model")
    parser.add_argument("--split", action="append", help="test by default; steer by the others")
    given = parser.parse_args()
    model = open_model(given.model)
    classes = model.card.classes

    loose = cloudhabit.classify(given.class_folders, given.model)
    print(f"Flagged not_cpi: {loose['habit'].isna().sum()}")
    report(
        "Class folders", loose.assign(label=[Path(source).parent.name for source in loose["source"]]), classes
    )

    frames = cloudhabit.classify(given.campaigns, given.model)
    frames["counted"] = take_census(open_table(frames), Selection()).frames([])["kept"]
    print(f"\nHabits of all {len(frames):,} frames: {frames['habit'].value_counts().to_dict()}")
    labels = pd.read_csv(LABELS).rename(columns={"habit": "label"}).drop(columns="source")
    labelled = frames.merge(labels.assign(votes=labels["votes"].str.split(";")), on="particle_id")
    held = labelled[labelled["split"].isin(given.split or ["test"])]
    report("The ice that the report counts", held[held["counted"]], classes)
    is_ice = held["habit"].map(DEFAULT_PROBE.is_ice) & (held["cutoff"] < MAX_CUTOFF)
    report("The same with the artefacts, by the paper's rule", held[is_ice], classes)
    alike = held["votes"].str[0] == held["votes"].str[1]
    large = held[["width", "height"]].max(axis=1) > 40
    report("Over 40 px, the first two labels alike", held[alike & large], classes)
    report("All frames", held, classes)
    by_size(labelled)
    turning(model, held.set_index("particle_id"))
    for mode in ("RGB", "L"):
        skies(given.sky_photos_zip, mode, given.model)


def report(title: str, table: pd.DataFrame, classes: list[str]) -> None:
    probabilities = table[[f"p_{name}" for name in classes]].fillna(0).to_numpy()
    scores = score_targets(pd.Index(classes).get_indexer(table["label"]), probabilities, classes)
    print(f"\n{title}: {scores['count']} particles")
    print(
        {
            key: np.round(scores[key], 3).tolist()
            for key in ("accuracy", "accuracy_interval", "macro_f1", "calibration_error")
        }
    )
    errors = table["habit"].value_counts().sub(table["label"].value_counts(), fill_value=0)
    print(f"Half the summed error of the shares: {errors.abs().sum() / 2 / len(table):.1%}")
    by_class = {
        name: {key: np.round(value, 2) for key, value in own.items()}
        for name, own in scores["classes"].items()
    }
    print(pd.DataFrame(by_class).T.to_string())
    print(table[table["habit"] != table["label"]].groupby(["label", "habit"]).size().nlargest(8).to_string())


def by_size(labelled: pd.DataFrame) -> None:
    """Of frames that are not cut off, and that either side takes for more than a fragment."""
    whole = labelled[labelled["cutoff"] < MAX_CUTOFF]
    twice, held = whole.dropna(subset="votes"), whole[whole["split"] != "train"]
    pairs = {
        "the first two labels agree": (twice["votes"].str[0], twice["votes"].str[1]),
        "the model agrees, outside its training split": (held["habit"], held["label"]),
    }
    for title, (one, other) in pairs.items():
        same = (one == other)[(one != "fragment") | (other != "fragment")]
        bins = pd.cut(whole["d_max_um"], SIZE_BINS_UM)[same.index]
        print(f"\nBy size, {title}\n{same.groupby(bins).agg(['size', 'mean']).round(2).T.to_string()}")


def turning(model: Model, frames: pd.DataFrame) -> None:
    """Any other angle is tried on particles that lie clear of the border, which can be turned whole."""
    pixels = dict(zip(frames.index, read_frames(frames), strict=True))
    before = dict(zip(pixels, model.probabilities(list(pixels.values())).argmax(axis=1), strict=True))

    def changed(pairs: list[tuple[str, np.ndarray]]) -> str:
        after = model.probabilities([np.ascontiguousarray(image) for _, image in pairs]).argmax(axis=1)
        return f"{np.mean(after != [before[key] for key, _ in pairs]):.1%} of {len(pairs):,}"

    print(
        "Changed by a flip or quarter turn:",
        changed([(key, each) for key in pixels for each in orientations(pixels[key])[1:]]),
    )
    whole = frames.index[frames["cutoff"] == 0]
    for angles in ((30, -30), (15, 45)):
        pairs = [(key, turned(pixels[key], angle)) for key in whole for angle in angles]
        print(f"Changed by {angles[0]}° or {angles[1]}°:", changed(pairs))


def turned(levels: np.ndarray, degrees: float) -> np.ndarray:
    """The frame that the probe would have cut: the turned particle, with the same margins."""
    pad = max(levels.shape) // 2
    _, dark = cv2.threshold(
        cv2.GaussianBlur(levels, (3, 3), 0), 0, 1, cv2.THRESH_BINARY_INV + cv2.THRESH_OTSU
    )
    outline = max(cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    canvas = np.pad(levels, pad, mode="edge")
    turn = cv2.getRotationMatrix2D((canvas.shape[1] / 2, canvas.shape[0] / 2), degrees, 1)
    canvas = cv2.warpAffine(
        canvas, turn, canvas.shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    x, y, width, height = cv2.boundingRect(outline)
    left, top, across, down = cv2.boundingRect(cv2.transform(outline + pad, turn))
    return canvas[max(top - y, 0) :, max(left - x, 0) :][
        : levels.shape[0] - height + down, : levels.shape[1] - width + across
    ]


def skies(archive: Path, mode: str, reference: str | None) -> None:
    with zipfile.ZipFile(archive) as photos, tempfile.TemporaryDirectory() as scratch:
        for number, name in enumerate([name for name in photos.namelist() if name.endswith(".jpg")][::4]):
            Image.open(io.BytesIO(photos.read(name))).convert(mode).save(Path(scratch, f"{number}.bmp"))
        table = cloudhabit.classify(scratch, reference)
    missed = table[table["flag"] != "not_cpi"]
    confident = missed.loc[missed["confidence"] >= 0.5, "habit"].value_counts().to_dict()
    print(f"Sky photos as {mode}: {len(missed)} of {len(table)} not flagged; confident habits: {confident}")


if __name__ == "__main__":
    main()
