import struct
import zipfile
import zlib

import pytest
from programs import run


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


@pytest.fixture(scope="module")
def hostile(tmp_path_factory, sheet_file):
    folder = tmp_path_factory.mktemp("hostile")
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 30_000, 30_000, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(3751 * 30_000), 1))
    (folder / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))
    (folder / "cut.png").write_bytes(sheet_file.read_bytes()[:5000])
    with (
        zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("a.png", "w") as member,
    ):
        for _ in range(300):
            member.write(bytes(2**20))
    with zipfile.ZipFile(folder / "climbs.zip", "w") as archive:
        archive.writestr("../outside.png", sheet_file.read_bytes())
    return folder


@pytest.mark.parametrize("command", ["classify", "sky cover"])
def test_each_is_refused_by_name_within_2_gb(hostile, tmp_path, command):
    capped = f'ulimit -v 2000000; cloudhabit {command} "$0" -o table.csv'
    printed = run("bash", "-c", capped, hostile, cwd=tmp_path, status=1)
    assert [file.name for file in hostile.iterdir() if f"{file.name}: " not in printed] == []
    assert "pixels, far more than" in printed
    assert not list(tmp_path.iterdir())
