import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo
from samples import png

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


def as_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def as_workbook(table):
    with pd.ExcelWriter(buffer := io.BytesIO()) as workbook:
        pd.DataFrame({"notes": ["none"]}).to_excel(workbook, sheet_name="About")
        table.to_excel(workbook, sheet_name="Labels", index=False, startrow=2)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", lambda table, path: table.to_csv(path, index=False, encoding="cp1252", sep=";")),
        ("a.tsv", lambda table, path: table.to_csv(path, index=False, sep="\t")),
        ("a.txt", lambda table, path: table.to_csv(path, index=False, sep="\t", encoding="utf-16")),
        ("a.XLSX", lambda table, path: path.write_bytes(as_workbook(table))),
        ("a.parquet", lambda table, path: table.to_parquet(path)),
        ("a.zip", lambda table, path: as_zip(path, {"l/a.csv": table.to_csv(), "__MACOSX/l/._a.csv": "x"})),
        ("a.zip", lambda table, path: as_zip(path, {"a.xlsx": as_workbook(table), "README.txt": "Ours"})),
        (
            "a.tar.gz",
            lambda table, path: table.to_csv(path, compression={"method": "tar", "archive_name": "a.csv"}),
        ),
    ],
)
def test_every_form_of_a_table_gives_the_same_labels(name, save, tmp_path, index):
    table = index.iloc[3:6][["source", "x", "y"]].reset_index(drop=True)
    table["source"] = table["source"].str.replace(".*/", "", regex=True)
    save(table.assign(habit=["column", "rimed", None], labelled_by="Zoë Müller"), tmp_path / name)
    (tmp_path / "~$a.xlsx").write_bytes(b"Excel has it open")
    assert labelled(tmp_path, index).rows[["id", "label", "labelled_by"]].to_numpy().tolist() == [
        [index.index[3], "column", "Zoë Müller"],
        [index.index[4], "rimed", "Zoë Müller"],
    ]


def test_a_zipped_table_labels_the_pictures_zipped_with_it(tmp_path, index):
    picture = png(np.random.default_rng(0).integers(0, 255, (20, 30), np.uint8))
    as_zip(tmp_path / "a.zip", {"l/labels.csv": "file,habit\np/a.png,rimed\n", "l/p/a.png": picture})
    assert labelled(tmp_path, index).rows["label"].tolist() == ["rimed"]


@pytest.mark.parametrize(("name", "message"), [("a.ods", "save it as xlsx or CSV"), ("a.xlsx", "damaged")])
def test_a_table_that_cannot_be_read_is_named(name, message, tmp_path, index):
    (tmp_path / name).write_bytes(b"PK and no more")
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        labelled(tmp_path, index)


@pytest.fixture(scope="module")
def answers(sheet_file):
    return cloudhabit.classify(sheet_file)


@pytest.mark.parametrize("heading", ["label", "Class", "my_habit", "corrected habit", "true_habit"])
@pytest.mark.parametrize("columns", [slice(None), ["particle_id", "habit"]])
def test_corrections_alone_become_labels(heading, columns, answers, tmp_path, index):
    answers[columns].assign(**{heading: pd.Series({2: "plate"})}).to_csv(tmp_path / "a.csv", index=False)
    assert labelled(tmp_path, index).rows[["id", "label"]].to_numpy().tolist() == [[index.index[2], "plate"]]


@pytest.mark.parametrize("mark", ["model", "confidence", "p_plate"])
def test_a_models_answers_are_no_labels_until_someone_signs_them(mark, answers, tmp_path, index):
    table = answers[["particle_id", "habit", mark]]
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="a model's answers"):
        labelled(tmp_path, index)
    table.assign(label="").to_csv(tmp_path / "a.csv", index=False)
    assert not len(labelled(tmp_path, index))
    table.assign(labelled_by=pd.Series({1: "ab"})).to_csv(tmp_path / "a.csv", index=False)
    assert labelled(tmp_path, index).rows["id"].tolist() == [index.index[1]]


def test_cocpits_answers_are_no_labels_either(tmp_path, index):
    save_picture(tmp_path / "a.png")
    (tmp_path / "a.csv").write_text("filename,aggregate [%],classification\na.png,91.2,aggregate\n")
    with pytest.raises(InputError, match="a model's answers"):
        labelled(tmp_path, index)


def test_other_columns_do_not_take_the_place_of_a_persons_habit(tmp_path, index):
    (tmp_path / "a.csv").write_text(
        f"particle_id,habit,confidence,size_class,predicted_class,second\n{index.index[0]},plate,0.9,large,rimed,rimed"
    )
    assert labelled(tmp_path, index).rows["label"].tolist() == ["plate"]


@pytest.mark.parametrize("change", ["none", "renamed", "saved again", "flipped"])
@pytest.mark.parametrize("sheets_are_here", [True, False])
def test_sorted_crops_stay_with_their_sheets(change, sheets_are_here, demo_data, tmp_path):
    rows = cloudhabit.extract(demo_data / "campaigns", crops=tmp_path / "crops")
    index = index_frames(rows, 2)  # shorter than a sheet lasts
    for number, key in enumerate(index.index):
        (folder := tmp_path / "labels" / HABITS[number % 2]).mkdir(parents=True, exist_ok=True)
        path = (tmp_path / f"crops/{key}.png").rename(
            folder / f"{number if change == 'renamed' else key}.png"
        )
        if change == "saved again":
            Image.open(path).save(path)
        if change == "flipped":
            (note := PngInfo()).add_text(*Image.open(path).text.popitem())
            ImageOps.flip(Image.open(path)).save(path, pnginfo=note)
    found = labelled_set(
        read_labels(tmp_path / "labels", HABITS), index[: None if sheets_are_here else 0], HABITS, 2
    ).rows
    assert sorted(found["group"].value_counts()) == sorted(index["group"].value_counts())
    assert set(found["id"]) & set(index.index) == (set() if change == "flipped" else set(index.index))
    if sheets_are_here or change != "saved again":
        assert set(found["group"]) == set(index["group"])


def test_crops_give_their_frames_ids_and_times(sheet_file, tmp_path):
    rows = cloudhabit.extract(sheet_file, crops=tmp_path).set_index("particle_id")
    again = cloudhabit.extract(tmp_path).set_index("particle_id")
    pd.testing.assert_series_equal(again["time"].sort_index(), rows["time"].sort_index())
    assert len(cloudhabit.extract([tmp_path / f"{rows.index[0]}.png", sheet_file])) == len(rows) + 1
