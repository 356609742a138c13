import io
import re
import zipfile
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest
from particle_tables import PROVENANCE, census_of, made_up
from PIL import Image
from typer.testing import CliRunner

from cloudhabit.cli.main import app
from cloudhabit.particles.browsing.montage import CELL_PX
from cloudhabit.particles.frames import content_id
from cloudhabit.particles.report.gallery import galleries
from cloudhabit.particles.report.report import write_report
from cloudhabit.particles.report.views import views_of
from cloudhabit.particles.tables.writing import write_table

FEW_CLASSES = ["plate", "sphere"]


def report_of(table, folder, provenance=PROVENANCE, figures=None):
    write_table([table], table.schema, folder / "t.parquet", lambda: provenance)
    write_report(folder / "t.parquet", folder / "report.html", figures)
    return (folder / "report.html").read_text(encoding="utf-8")


def titles(html):
    return re.findall(r'<img alt="([^"]*)"', html)


def test_one_row_gives_every_figure_in_both_formats(tmp_path):
    html = report_of(made_up(1, FEW_CLASSES), tmp_path, figures=tmp_path / "figures")
    assert titles(html) == [
        *(f"Habit against {name}" for name in ("temperature", "pressure altitude", "size", "time")),
        "Distribution of size",
        "Distribution of aspect ratio",
        "Flight track",
    ]
    saved = sorted(path.suffix for path in (tmp_path / "figures").iterdir())
    assert saved == [".png"] * 7 + [".svg"] * 7
    assert "habit-fast:0123abcd" in (tmp_path / "figures" / "habit_against_time.svg").read_text("utf-8")
    assert "Time (UTC" in html
    assert "concentration" not in html
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', html))


def test_a_table_without_habits_times_or_state(tmp_path):
    html = report_of(made_up(5, classes=(), state=(), time=None), tmp_path, PROVENANCE | {"model": None})
    assert titles(html) == ["Distribution of size", "Distribution of aspect ratio"]
    assert "No frame has a time" in html
    assert "moved or changed" in html


def test_a_table_without_ice(tmp_path):
    html = report_of(made_up(habit="sphere", state=(), zone=None), tmp_path)
    assert not titles(html)
    assert "MC3E has no ice particles" in html
    assert "UTC" not in html


def test_the_page_says_what_its_intervals_rest_on(tmp_path):
    table = made_up(6, ["plate", "column", "bullet_rosette"], state=(), time=None, d_max_um=None)
    tested = {
        "classes": ["plate", "column", "bullet_rosette"],
        "confusion": [[30, 2, 1], [1, 4, 0], [0, 0, 0]],
    }
    provenance = PROVENANCE | {"model": PROVENANCE["model"] | {"real_test": tested}}
    html = unescape(report_of(table, tmp_path, provenance))
    assert "confusion between these habits on 38 real test frames" in html
    assert "No real test data, so the share is unchecked: bullet rosette." in html
    assert "Fewer than 10 real test frames: column." in html
    joined = made_up(
        2, ["plate", "column"], state=(), time=None, model=[PROVENANCE["model"]["name"], "other"]
    )
    assert "leave out the model's mistakes" in unescape(report_of(joined, tmp_path, provenance))


def test_the_same_table_gives_the_same_page(tmp_path):
    table = made_up(2, FEW_CLASSES, state=(), time=None, d_max_um=None)
    assert report_of(table, tmp_path) == report_of(table, tmp_path)


def test_names_stay_text_and_doubts_are_shown(tmp_path):
    name = "<u>$\\frac$ \x01&"
    table = made_up(2, [name, "b"], state=(), time=None, d_max_um=None, campaign=[name, "B"], source=name)
    provenance = PROVENANCE | {
        "model": {"name": name, "trained_on": "simulated"},
        "errors": [{"source": name, "error": "cut short"}],
        "warnings": [f"{name}: few match"],
    }
    html = report_of(table, tmp_path, provenance)
    assert "<u>" not in html
    for text in (f"{name}: few match", "cut short", "The model was trained on simulation alone"):
        assert text in unescape(html)
    drawings = [b64decode(data) for data in re.findall(r'base64,([^"]*)"', html)]
    assert len(drawings) == 3
    assert all("simulation alone" in "".join(ElementTree.fromstring(svg).itertext()) for svg in drawings)


@pytest.mark.parametrize("zipped", [False, True])
def test_the_gallery_draws_the_tables_own_frames_to_scale(tmp_path, zipped):
    levels = np.random.default_rng(0).integers(60, 200, (CELL_PX, CELL_PX), np.uint8)
    picture = io.BytesIO()
    Image.fromarray(levels).save(picture, "png")
    (tmp_path / "a.png").write_bytes(picture.getvalue())
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.png", picture.getvalue())
    source = (tmp_path / ("a.zip/a.png" if zipped else "a.png")).as_posix()
    table = made_up(2, particle_id=[f"{content_id(levels)}-0-0", "changed"], source=source, pixel_size_um=2.5)
    census, frames = census_of(table)
    ((chart,),), lost = galleries(views_of(frames)[0], census)
    (axes,) = chart.figure.axes
    np.testing.assert_array_equal(axes.images[0].get_array()[:CELL_PX, 8 : 8 + CELL_PX], levels)
    (start, _), (end, _) = axes.collections[0].get_segments()[0]
    assert (axes.texts[0].get_text(), end - start) == ("200 µm", 80)
    assert lost == [source]


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = made_up(2, FEW_CLASSES, state=(), time=None, d_max_um=None)
    write_table([table], table.schema, tmp_path / "t.csv", dict)

    def status(*arguments):
        return CliRunner().invoke(app, ["report", *arguments]).exit_code

    assert status("t.csv", "--include", "sphere") == 0
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b>2</b>particles counted" in html
    assert "provenance is missing" in html
    assert status("none.csv") == 1
    assert status("t.csv", "-o", "t.csv") == status("t.csv", "--max-cutoff", "10") == 2


def test_mc3e_gives_habit_against_temperature(tmp_path, real_data):
    states = [f"--state={path}" for path in (real_data / "aircraft").glob("2011_*.csv")]
    sheet, table = real_data / "cpi/campaigns/MC3E/test1.png", tmp_path / "t.nc"
    call = ["classify", str(sheet), "--utc-offset=-5", *states, "--workers=1", f"--output={table}"]
    assert CliRunner().invoke(app, call).exit_code == 0
    write_report(table, tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Habit against temperature" in titles(html)
    assert "<td>−22 to −21</td>" in html  # the sample nearest to its frames reads −21.06 °C
    assert "real test frames." in html
    assert "gallery_" in html
    assert "moved or changed" not in html
