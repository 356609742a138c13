import numpy as np
import pytest
from PIL import Image

import cloudhabit
from cloudhabit.errors import InputError
from cloudhabit.particles.labels.joining import index_frames, labelled_set, unlabelled_set
from cloudhabit.particles.labels.reading import read_labels
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.probes.cpi.probe import CPI


@pytest.fixture(scope="module")
def index(demo_data):
    return index_frames(cloudhabit.extract(demo_data / "campaigns"), 20)


def labelled(folder, index):
    return labelled_set(read_labels(folder, HABITS), index, HABITS, 20)


def save_picture(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (20, 30), np.uint8)).save(path)


@pytest.mark.parametrize(
    ("name", "habit"),
    [
        ("aggs", "aggregate"),
        ("budding", "budding_rosette"),
        ("bullets", "bullet_rosette"),
        ("compact_irregs", "compact_irregular"),
        ("planar_polycrystal", "plate"),
        ("rimed_aggs", "rimed"),
        (" Bullet Rosette", "bullet_rosette"),
        ("SPHERES", "sphere"),
        ("hail", None),
    ],
)
def test_class_names(name, habit):
    assert CPI.class_named(name, HABITS) == habit


@pytest.mark.parametrize(
    ("habit", "votes", "shares"),
    [
        ("rimed", "rimed; Aggs;rimed;rimed", {"rimed": 0.75, "aggregate": 0.25}),
        ("rimed", "", {"rimed": 1}),
        ("plate", "rimed;rimed;plate", {"plate": 1}),  # a correction overrules the votes
    ],
)
def test_several_labels_of_a_frame_are_learnt_as_shares(habit, votes, shares, tmp_path, index):
    (tmp_path / "a.csv").write_text(f"particle_id,habit,votes\n{index.index[0]},{habit},{votes}\n")
    assert labelled(tmp_path, index).vote_shares[0].tolist() == [shares.get(name, 0) for name in HABITS]


def test_class_folders_keep_flips_and_crops_of_one_sheet_together(tmp_path, index):
    names = [
        "aggs/a.png",
        "aggs/a_ud_lr.png",
        "aggs/2002_0707_194848_345_1.png",
        "plates/2002_0707_194848_345_2.png",
    ]
    for seed, name in enumerate(names):
        save_picture(tmp_path / name, seed)
    rows = labelled(tmp_path, index).rows
    assert rows.groupby("group")["label"].agg(list).to_dict() == {
        "2002-07-07T19:48:40": ["aggregate", "plate"],
        "aggs/a": ["aggregate", "aggregate"],
    }


@pytest.mark.parametrize(
    "text",
    [
        "particle_id,habit\n{id},column\n",
        "\ufeffMy labels\r\n\r\nParticle ID;Label\r\n;\r\n{id}; Columns \r\n",
        "source,x,y,class\n{name},{x},{y},column\n",
        'sheet;x;y;habit\nsimulated\\{name};"{x},0";{y};column\n',
    ],
)
def test_a_csv_finds_its_frame_however_it_was_saved(text, tmp_path, index):
    frame = index.iloc[3]
    text = text.format(id=frame.name, name=frame.source.split("/")[-1], x=frame.x, y=frame.y)
    (tmp_path / "mine.CSV").write_text(text, encoding="utf-8", newline="")
    dataset = labelled(tmp_path, index)
    assert dataset.rows[["id", "label", "origin"]].to_numpy().tolist() == [[frame.name, "column", "real"]]
    assert dataset.images[0].shape == (frame.height, frame.width)


def test_a_csv_can_label_pictures_beside_it(tmp_path, index):
    save_picture(tmp_path / "pictures/a.png")
    (tmp_path / "labels.csv").write_text("path,habit\npictures/a.png,rimed\n")
    assert labelled(tmp_path, index).rows["label"].tolist() == ["rimed"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,x,y,habit\n{name},700,1000,plate\n", "line 2: 0 frames fit"),
        ("source,habit\n{name},plate\n", "give the x and y"),
        ("particle_id,habit\nabc-1-2,plate\n", "No label names a frame"),
        ("particle_id,kind\nabc-1-2,plate\n", "no header line with 'habit'"),
    ],
)
def test_a_label_that_fits_no_frame_is_explained(text, message, tmp_path, index):
    (tmp_path / "labels.csv").write_text(text.format(name=index.iloc[0].source.split("/")[-1]))
    with pytest.raises(InputError, match=message):
        labelled(tmp_path, index)


def test_unlabelled_frames_never_come_from_a_held_out_stretch(tmp_path, index):
    held, learnt = index.groupby("group").head(1).index[:2]
    (tmp_path / "labels.csv").write_text(
        f"particle_id,habit,split\n{held},plate,test\n{learnt},plate,train\n"
    )
    unlabelled = unlabelled_set(index, labelled(tmp_path, index), 10_000)
    assert set(unlabelled.rows["id"]) == set(index.index[index["group"] != index.loc[held, "group"]]) - {
        learnt
    }
