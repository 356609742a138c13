import os
import shutil

import pyarrow as pa
import pytest

from cloudhabit.core.tables import partitions, writing
from cloudhabit.errors import InputError
from cloudhabit.particles.runs.journal import open_journal
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.runs.saving import Output, save
from cloudhabit.particles.tables.reading import read_table


def test_only_new_and_changed_files_are_worked_on(demo_data, tmp_path):
    folder, (first, second, third, other, _) = tmp_path / "in", sorted(demo_data.glob("campaigns/*/*.png"))
    folder.mkdir()
    for name, sheet in (("a.png", first), ("c.png", second)):
        shutil.copy(sheet, folder / name)

    def journalled():
        run = ParticleRun([folder])
        with open_journal(tmp_path / "journal", run.signature) as journal:
            table = pa.concat_tables(run.tables(journal=journal))
        assert table.equals(pa.concat_tables(ParticleRun([folder]).tables()))
        return journal.recalled

    assert [journalled(), journalled()] == [0, 2]
    shutil.copy(third, folder / "b.png")
    assert journalled() == 2
    before = (folder / "a.png").stat()
    shutil.copy(other, folder / "a.png")
    os.utime(folder / "a.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert journalled() == 2


def test_a_run_that_found_nothing_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="no usable frame"):
        save(ParticleRun([tmp_path / "absent.png"]), Output(tmp_path / "t.csv"))
    assert list(tmp_path.iterdir()) == []


def test_partitions_keep_their_order_and_spare_other_folders(sheet_file, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "GROUP_ROWS", 3)
    monkeypatch.setattr(partitions, "GROUPS_IN_A_FILE", 2)
    output, ids = (
        tmp_path / "t.parquet",
        pa.concat_tables(ParticleRun([sheet_file]).tables())["particle_id"].to_pylist(),
    )
    for _ in range(2):
        save(ParticleRun([sheet_file]), Output(output, partitioned=True))
    assert len(list(output.glob("part-*"))) == -(-len(ids) // 6)
    assert read_table(output)[0]["particle_id"].tolist() == ids
    (output / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="more than a table"):
        save(ParticleRun([sheet_file]), Output(output))
    assert (output / "notes.txt").read_text() == "mine"
