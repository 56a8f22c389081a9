"""The limits are stated, and huge declared sizes are refused unread."""

import re
import shutil
import zipfile
from pathlib import Path

import h5netcdf
import numpy as np
import openpyxl
import pytest

from enose.core import limits, storage
from enose.core.readers import workbook

ROOT = Path(__file__).parents[1]
RECORDING = ROOT / "tests" / "formats" / "recording-1.nc"
UNITS = {"": 1, "Hz": 1, "days": 86_400, "MiB": 2**20, "GiB": 2**30}


def assert_refused(finished, words):
    assert finished.code == 2
    assert words in finished.err


def test_the_page_states_every_limit():
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| ([\d,]+) ?(\w*) \| `(\w+)` \|", page)
    stated = {name: int(number.replace(",", "")) * UNITS[unit] for number, unit, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


@pytest.mark.parametrize(
    ("sizes", "words"),
    [({"a": 10**11}, "long in 'a'"), ({"a": 10**6, "b": 10**6}, "1,000,000,000,000 values")],
)
def test_a_recording_that_declares_a_huge_variable(enose, sizes, words):
    with h5netcdf.File(shutil.copy(RECORDING, "huge.nc"), "a") as file:
        file.dimensions.update(sizes)
        file.create_variable("extra", tuple(sizes), "f4", chunks=(10,) * len(sizes))
    assert_refused(enose("export", "huge.nc"), words)


def test_a_recording_that_lacks_a_column(enose):
    storage.save_recording(storage.load_recording(RECORDING).drop_vars("kind"), "bare.nc")
    assert_refused(enose("inspect", "bare.nc"), "lacks kind")


def test_an_array_of_too_many_channels(enose):
    np.savez("wide.npz", X=np.zeros((1, 2, 4097), bool))
    assert_refused(enose("import", "wide.npz"), "4,097 channels")


def test_a_worksheet_with_a_far_cell(enose, monkeypatch):
    monkeypatch.setattr(workbook, "EXCEL_ROWS", 100)
    book = openpyxl.Workbook()
    book.active.append([1, 2])
    book.active.cell(101, 60, 1)
    book.save("far.xlsx")
    assert_refused(enose("import", "far.xlsx"), "past row")


def test_a_model_that_nests_without_end(enose):
    with zipfile.ZipFile("deep.model", "w") as archive:
        archive.writestr("model.json", "[" * 100_000)
    assert_refused(enose("predict", "deep.model", RECORDING), "is damaged")


@pytest.mark.parametrize(
    ("assignments", "words"),
    [
        (["protocol.steps.sample.duration_s=2e7"], "(frames × channels)"),
        (["protocol.steps.sample.duration_s=1e6", "samples.1.counts.ethanol=900000"], "the run has"),
        (["samples.1.counts.ethanol=900000", 'controls=[{role="blank",every=1}]'], "1,800,004 cycles"),
    ],
)
def test_legal_values_whose_product_is_not(enose, assignments, words):
    assert_refused(enose("run", "smoke", *(f"--set={each}" for each in assignments)), words)
    assert not Path("runs").exists()


def test_a_job_that_outgrows_the_memory_gives_no_traceback(enose, monkeypatch):
    monkeypatch.setattr(storage, "load_recording", lambda path: np.empty(2**60, np.uint8))
    assert_refused(enose("export", RECORDING, "--out", "all.csv"), "does not fit this computer's memory")
