"""A disk that fills up, and a file that another program holds, cost nothing that was there."""

import subprocess
import sys
from pathlib import Path

import pytest

from enose.core import InputError, files

# The limit on a file's size stands in for the disk. HDF5 would crash at the latest when Python exits.
FILLING_UP = """
import gc, resource, signal, sys
from contextlib import closing
from pathlib import Path
import numpy as np
from enose.core import make_recording, save_recording
from enose.core.files import written_whole
from enose.core.hdf5_output import Hdf5Output
from enose.core.storage import GrowingRecording

path = Path(sys.argv[1])
recording = make_recording(np.ones((40, 10_000, 4)), origin="imported", names=list("abcd"))

def stream(recording, path):
    with written_whole(path) as scratch:
        with closing(GrowingRecording(scratch)) as growing:
            for start in range(0, 40, 8):
                growing.append({"signal": recording["signal"].variable[start : start + 8]})
        growing.finish(recording.drop_vars("signal"))

for write in (save_recording, stream):
    write(recording, path)
    before = path.read_bytes()
    for room in (0, 2_000, 50_000, len(before) // 2, len(before) - 20_000, len(before) - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
        try:
            write(recording, path)
        except OSError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
        gc.collect()
        assert path.read_bytes() == before

def interrupted(file, data, write=Hdf5Output.write):
    Hdf5Output.write = write
    signal.raise_signal(signal.SIGINT)
    return write(file, data)

signal.signal(signal.SIGINT, signal.default_int_handler)
Hdf5Output.write = interrupted
try:
    save_recording(recording, path)
except KeyboardInterrupt:
    print("Ctrl-C")
assert path.read_bytes() == before
"""


def test_a_recording_that_cannot_be_finished_is_named_and_leaves_the_earlier_one(tmp_path):
    pytest.importorskip("resource")
    path = tmp_path / "kept.nc"
    finished = subprocess.run([sys.executable, "-c", FILLING_UP, path], capture_output=True, text=True)
    assert (finished.returncode, finished.stderr) == (0, "")
    *errors, last = finished.stdout.splitlines()
    assert [error.partition("] ")[2] for error in errors] == [f"File too large: '{path}'"] * 12
    assert (last, list(tmp_path.iterdir())) == ("Ctrl-C", [path])


@pytest.fixture
def held(tmp_path, monkeypatch):
    """A file that Windows refuses to replace, as many times as asked."""
    monkeypatch.setattr(files, "RELEASE_WAITS_S", (0, 0, 0))
    (path := tmp_path / "table.csv").write_text("old")
    replace = Path.replace

    def hold(times):
        refusals = [PermissionError(13, "Access is denied")] * times

        def refusing(source, target):
            if target == path and refusals:
                raise refusals.pop()
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", refusing)
        return path

    return hold


def test_a_file_that_is_held_for_a_moment_is_waited_for(held):
    files.write_text(path := held(3), "new")
    assert [file.read_text() for file in path.parent.iterdir()] == ["new"]


def test_beside_a_file_that_stays_open_the_new_one_is_kept(held):
    with pytest.raises(InputError, match=r"another program has it open.*new file is .*table-\w+\.csv"):
        files.write_text(path := held(4), "new")
    assert [file.read_text() for file in sorted(path.parent.iterdir())] == ["new", "old"]
