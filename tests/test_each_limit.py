"""Just past each limit, the command line exits with 2 and gives the limit."""

import os
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import tomli_w

from enose.core import limits, make_recording, save_recording
from enose.core.readers import formats, json_document


def text(name, content):
    Path(name).write_text(content)
    return name


def sparse(name, size):
    os.truncate(text(name, ""), size)
    return name


def folder(files):
    for number in range(files):
        text(f"{number}.csv", "")
    return "."


def archive(name, member="X.npy", shape=(1, 1), unpacked=0):
    """It declares its sizes, and holds no values."""
    with zipfile.ZipFile(name, "w") as opened:
        with opened.open(member, "w") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": "|u1", "fortran_order": False, "shape": shape}
            )
        opened.filelist[0].file_size += unpacked
    return name


def workbook(width, rows):
    book = openpyxl.Workbook()
    for row in [range(width), *[[1]] * (rows - 1)]:
        book.active.append(list(row))
    book.save("wide.xlsx")
    return "wide.xlsx"


def recording(cycles, frames=20, channels=1, classes=2, domains=1):
    signal, number = np.random.default_rng(0).normal(5, 1, (cycles, frames, channels)), np.arange(cycles)
    columns = {"label": (number % classes).astype(str), "domain": (number * domains // cycles).astype(str)}
    save_recording(make_recording(signal, origin="live", per_cycle=columns), "cycles.nc")
    return "cycles.nc"


def sheet(name):
    return text("sheet.toml", tomli_w.dumps({"extends": "smoke", "sample_sheet": name}))


def rig(channels):
    table = {"kind": "simulated", "rate_hz": 1, "channels": [{"name": f"c{n}"} for n in range(channels)]}
    return text("rig.toml", tomli_w.dumps(table))


def smoke(*assignments):
    return ["run", "smoke", *(f"--set={each}" for each in assignments)]


def values(count):
    return ",".join(map(str, range(101, 101 + count)))


STEP = "protocol.steps.sample.duration_s"  # the smoke rig reads 8 channels at 2 Hz
HEATERS = "protocol.heater_cycle=[{heater=1,duration_s=1},{heater=0.3,duration_s=1}]"
LOWERED = {"MAX_LOG_FILES": (formats, 2), "MAX_DOCUMENT_BYTES": (json_document, 2**20)}
"""Those whose inputs would take seconds to make."""

PAST = {
    "MAX_CYCLES": lambda n: smoke(f"samples.1.counts.ethanol={n - 2}"),
    "MAX_CHANNELS": lambda n: ["run", "smoke", "--rig", rig(n)],
    "MAX_FEATURES": lambda n: ["import", archive("a.npz", shape=(1, n))],
    "MAX_RATE_HZ": lambda n: smoke(f"rig.rate_hz={n}"),
    "MAX_DURATION_S": lambda n: smoke(f"{STEP}={n}"),
    "MAX_DAYS": lambda n: ["run", sheet(text("a.csv", f"label,day\nethanol,1\nethanol,{n + 1}\n"))],
    "MAX_HEATER_STEPS": lambda n: smoke(f"{STEP}={n}", HEATERS),
    "MAX_CYCLE_FRAMES": lambda n: smoke(f"{STEP}={n // 2}"),
    "MAX_CYCLE_VALUES": lambda n: smoke(f"{STEP}={n // 16}"),
    "MAX_VALUES_IN_MEMORY": lambda n: ["import", archive("a.npz", shape=(1, n, 1))],
    "MAX_VALUES_ON_DISK": lambda n: smoke(f"{STEP}=1e6", f"samples.1.counts.ethanol={n // 16_000_000}"),
    "MAX_SETTINGS_FILE_BYTES": lambda n: ["run", sparse("a.toml", n)],
    "MAX_LOG_BYTES": lambda n: ["import", sparse("a.csv", n)],
    "MAX_LOG_FILES": lambda n: ["import", folder(n)],
    "MAX_LOG_COLUMNS": lambda n: ["import", text("a.csv", f"{values(n)}\n" * 3)],
    "MAX_LINE_CHARACTERS": lambda n: ["import", text("a.csv", f"a,b\n1,2\n{'1' * n}\n3,4\n")],
    "MAX_DOCUMENT_BYTES": lambda n: ["import", text("a.json", "[\n" + '{"a": 1},\n' * (n // 9) + "{}]")],
    "MAX_WORKSHEET_CELLS": lambda n: ["import", workbook(8_000, n // 8_000 + 1)],
    "MAX_NPZ_BYTES": lambda n: ["import", archive("a.npz", unpacked=n)],
    "MAX_SHEET_BYTES": lambda n: ["run", sheet(sparse("a.csv", n))],
    "MAX_SHEET_LINES": lambda n: ["run", sheet(text("a.csv", "a\n" * n))],
    "MAX_MODEL_BYTES": lambda n: ["predict", archive("a.model", "model.json", unpacked=n), recording(2)],
    "MAX_METHODS": lambda n: ["run", "classify", f"--set=analyses.classify.methods={['svm'] * n}"],
    "MAX_DOMAIN_PAIRS": lambda n: [
        "run",
        "carrier-transfer",
        "--data",
        recording(84, domains=int(n**0.5) + 1),
    ],
    "MAX_MODEL_CLASSES": lambda n: ["train", recording(2 * n, classes=n), "--out", "a.model"],
    "MAX_SWEEP_RUNS": lambda n: [
        "sweep",
        "smoke",
        "--repeats=1000",
        f"--vary=rig.rate_hz={values(n // 1000 + 1)}",
    ],
    "MAX_STUDY_SETTINGS": lambda n: ["sweep", "timing", f"--vary=rig.flow_sccm={values(n)}"],
    "MAX_TWIN_FRAMES": lambda n: ["twin", recording(2, frames=n), "--out", "twin"],
    "MAX_TWIN_CLASSES": lambda n: ["twin", recording(3 * n, classes=n), "--out", "twin"],
    "MAX_TWIN_CHANNELS": lambda n: ["twin", recording(6, channels=n), "--out", "twin"],
}


def test_every_limit_is_tried():
    assert {name for name in vars(limits) if name.isupper()} == {
        *PAST,
        "MAX_KERNEL_ROWS",
    }  # see DC-AELM's tests


@pytest.mark.parametrize("name", PAST)
def test_just_past_a_limit(enose, monkeypatch, name):
    module, limit = LOWERED.get(name, (limits, int(getattr(limits, name))))
    if name in LOWERED:
        monkeypatch.setattr(module, name, limit)
    finished = enose(*PAST[name](limit + 1))
    assert finished.code == 2
    spellings = (f" {limit:,}", f" {limit}", f" {limit >> 20:,} MiB", f" {limit >> 30} GiB")
    assert any(each in finished.err for each in spellings), finished.err


def test_a_workbook_that_unpacks_past_the_limit(enose):
    finished = enose("import", archive("a.xlsx", "xl/a.xml", unpacked=limits.MAX_DOCUMENT_BYTES))
    assert (finished.code, "512 MiB, the limit" in finished.err) == (2, True)
