"""What Excel and Windows need of the files that we write. Windows' behaviour is imitated."""

import io
import os
import shutil
from codecs import BOM_UTF8
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
import pytest

import unshuffle
from unshuffle import InputError
from unshuffle._core.folders import in_order
from unshuffle._core.manifest import WORK_LOCK
from unshuffle.store.destination import claimed
from unshuffle.store.outputs import check_output, check_writable_folder
from unshuffle.store.tables import check_table_destination, save_table, write_export, write_table


@pytest.mark.parametrize("dtype", [float, int])  # matrices of floats have a writer of their own
@pytest.mark.parametrize(
    ("sample", "feature", "has_mark"), [("a", "x", False), ("Größe", "x", True), ("a", "β", True)]
)
def test_a_file_has_a_byte_order_mark_if_it_needs_one(tmp_path, dtype, sample, feature, has_mark):
    ids = pd.Index([sample, "b", "c"], name="sample")
    table = pd.DataFrame(np.arange(6).reshape(3, 2), ids, [feature, "y"], dtype)
    write_export(table, path := tmp_path / "table.csv")
    assert path.read_bytes().startswith(BOM_UTF8 * has_mark + b"sample,")
    for read in (pd.read_csv(path, index_col="sample"), unshuffle.read(path, samples_in="rows")):
        assert read.to_dict() == table.to_dict()


def test_a_stream_has_none():
    write_table(pd.DataFrame({"sample": ["Größe"]}), stream := io.BytesIO())
    assert stream.getvalue().decode() == "sample\nGröße\n"


def test_predictions_with_a_mark_are_known_as_ours(tmp_path):
    placed = pd.DataFrame({"sample": ["Größe"], "group": [1], "confidence": [0.9]})
    save_table(placed, path := tmp_path / "placed.csv")
    assert check_table_destination(path, []) == path


def test_an_earlier_table_is_replaced_in_one_step(tmp_path, monkeypatch):
    def refuse(*_):
        raise FileExistsError

    (path := tmp_path / "placed.csv").write_text("earlier")
    monkeypatch.setattr(os, "rename", refuse)
    monkeypatch.setattr(shutil, "copyfile", refuse)
    save_table(pd.DataFrame({"group": [1]}), path)
    assert path.read_text() == "group\n1\n"


def test_no_work_folder_is_left_though_its_lock_cannot_be_deleted_while_held(tmp_path, monkeypatch):
    unlink, scandir = os.unlink, os.scandir

    def unlink_unless_lock(path, **options):
        if Path(path).name == WORK_LOCK:
            raise PermissionError(13, "The process cannot access the file")
        unlink(path, **options)

    class Alphabetical(list):
        def __init__(self, folder):
            super().__init__(sorted(scandir(folder), key=lambda entry: entry.name))

        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

    with claimed(tmp_path / "out") as destination:
        with destination.replacing() as draft:
            (draft / "samples.csv").touch()
        monkeypatch.setattr(os, "unlink", unlink_unless_lock)
        monkeypatch.setattr(os, "scandir", Alphabetical)
    monkeypatch.undo()
    assert {path.name for path in tmp_path.glob("out.partial/*")} <= {WORK_LOCK}


def test_a_missing_drive_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "exists", lambda _: False)
    monkeypatch.setattr(Path, "is_dir", lambda _: False)
    with pytest.raises(InputError, match="out cannot be made"):
        check_writable_folder("out", tmp_path / "out")


def test_files_are_told_apart_on_a_drive_that_does_not_number_them(tmp_path, monkeypatch):
    def unnumbered(path, **options):
        mode, _, *rest = os.stat(path, **options)  # noqa: PTH116
        return os.stat_result([mode, 0, *rest])

    for name in ("new.csv", "placed.csv"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Path, "stat", unnumbered)
    check_output("placed.csv", [Path("placed.csv")], ["new.csv"])
    with pytest.raises(InputError, match="replace the input"):
        check_output("new.csv", [tmp_path / "new.csv"], ["new.csv"])


def test_the_files_of_a_folder_come_in_the_same_order_everywhere():
    paths = in_order(map(PureWindowsPath, ["a/2.png", "a-b/1.png", "B/1.png"]))
    assert [path.as_posix() for path in paths] == ["B/1.png", "a/2.png", "a-b/1.png"]
