import io
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import cloudhabit
from cloudhabit.core import archives
from cloudhabit.core.files import list_files
from cloudhabit.errors import InputError
from cloudhabit.particles.probes.cpi.palette import PALETTE
from cloudhabit.particles.sources import Part, file_of, read_file, read_stream


def same_but_for_source(table, expected):
    return table.drop(columns=["source", "campaign", "page"]).equals(
        expected.drop(columns=["source", "campaign", "page"])
    )


def faults(parts):
    found = []
    for part in parts:
        try:
            part.frames()
        except InputError as fault:
            found.append(str(fault))
    return found


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_gives_the_rows_of_its_sheets(kind, sheet_file, tmp_path):
    archive = shutil.make_archive(tmp_path / "flight", kind, sheet_file.parent, sheet_file.name)
    table = cloudhabit.extract(archive)
    assert same_but_for_source(table, cloudhabit.extract(sheet_file))
    assert set(table["source"]) == {f"{archive}/{sheet_file.name}"}
    assert set(table["campaign"]) == {"flight"}
    assert file_of(table["source"][0]) == Path(archive)


def test_a_pdf_gives_the_rows_of_its_sheets_page_by_page(demo_data, tmp_path):
    sheets = sorted(demo_data.glob("campaigns/*/*.png"))[:2]
    document = pdfium.PdfDocument.new()
    for sheet in sheets:
        picture, page = pdfium.PdfImage.new(document), document.new_page(595, 842)
        picture.set_bitmap(pdfium.PdfBitmap.from_pil(Image.open(sheet).convert("RGB")))
        picture.set_matrix(pdfium.PdfMatrix().scale(595, 770))
        page.insert_obj(picture)
        page.gen_content()
    document.save(tmp_path / "sheets.pdf")
    table = cloudhabit.extract(tmp_path / "sheets.pdf")
    assert same_but_for_source(table, cloudhabit.extract(sheets))
    assert set(table["page"]) == {1, 2}


def test_a_folder_is_read_in_time_order_without_clutter(tmp_path):
    for name in (
        "a_673.png",
        "a_70.PNG",
        ".DS_Store",
        "Thumbs.db",
        "__MACOSX/a.png",
        "README.md",
        "rows.csv",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [path.name for path in list_files([tmp_path])] == ["a_70.PNG", "a_673.png"]


@pytest.mark.parametrize(
    ("path", "campaign"), [("campaigns/MC3E/0523/a.png", "MC3E"), ("x/IPHEx/a.png", "IPHEx")]
)
def test_the_campaign_comes_from_the_folders(path, campaign, tmp_path):
    assert next(read_file(tmp_path / path)).campaign == campaign


def test_archives_that_climb_out_explode_or_stop_short_are_refused(tmp_path, sheet_file, monkeypatch):
    with zipfile.ZipFile(tmp_path / "climbs.zip", "w") as archive:
        archive.writestr("../a.png", b"x")
    assert "points outside" in faults(read_file(tmp_path / "climbs.zip"))[0]
    monkeypatch.setattr(archives, "ALWAYS_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.png", bytes(5_000_000))
    assert "unpacks to over" in faults(read_file(tmp_path / "bomb.zip"))[0]
    with tarfile.open(tmp_path / "cut.tar", "w") as archive:
        archive.add(sheet_file, "a.png")
        end = archive.offset
    (tmp_path / "cut.tar").write_bytes((tmp_path / "cut.tar").read_bytes()[:end])
    assert "cut short" in faults(read_file(tmp_path / "cut.tar"))[0]


def test_a_huge_picture_is_refused(tmp_path):
    Image.new("1", (6000, 6000)).save(tmp_path / "huge.png")
    assert "16,000,000 pixels" in faults(read_file(tmp_path / "huge.png"))[0]


@given(
    st.sampled_from([b"", b"PK\x03\x04", b"\x1f\x8b", b"BZh", b"%PDF-1.4", b"\x89PNG\r\n\x1a\n", b"II*\0"]),
    st.binary(max_size=300),
)
def test_any_bytes_give_a_fault_and_no_crash(magic, rest):
    assert faults(read_stream(lambda: io.BytesIO(magic + rest), Part("a", None)))


def test_a_single_particle_is_sized_unless_it_was_resized(tmp_path):
    y, x = np.indices((80, 80))
    levels = np.where(np.hypot(x - 40, y - 40) < 25, 20, 200).astype(np.uint8)
    Image.fromarray(PALETTE[levels]).save(tmp_path / "a_native.png")
    Image.fromarray(PALETTE[levels]).resize((1000, 1000)).save(tmp_path / "b_stretched.png")
    Image.fromarray(levels + 1).resize((1000, 1000)).save(tmp_path / "c_stretched_grey.png")
    native, *stretched = cloudhabit.extract(tmp_path).itertuples()
    assert native.d_max_um == pytest.approx(115, rel=0.02)
    assert [(np.isnan(row.d_max_um), row.flag) for row in stretched] == [(True, "resized")] * 2
    assert cloudhabit.extract(tmp_path, pixel_size_um=10)["d_max_um"][0] == pytest.approx(500, rel=0.02)


@pytest.mark.parametrize("packed", [False, True])
def test_a_sheet_counts_before_its_jpeg_copy(packed, sheet_file, tmp_path):
    folder = tmp_path / "both"
    folder.mkdir()
    shutil.copy(sheet_file, folder)
    Image.open(sheet_file).convert("RGB").save(folder / f"{sheet_file.stem}.JPG", quality=95)
    with pytest.warns(UserWarning, match=r"\.JPG repeats"):
        table = cloudhabit.extract(shutil.make_archive(folder, "zip", folder) if packed else folder)
    assert same_but_for_source(table, cloudhabit.extract(sheet_file))
