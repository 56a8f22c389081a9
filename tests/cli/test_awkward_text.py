"""Names that hold markup, quotes, slashes or other scripts stay text through every command."""

import base64
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
import tomli_w

from enose.core import load_recording

GASES = {
    "<b>x</b>&amp;": "ethanol",
    r"$\frac{1$": "acetone",
    '="乙醇" it\'s': "ammonia",
    "[/red]_спирт": "H2",
}
PARTS = {"<i>MQ</i>": "MQ-2", '$a^$ "传"/1': "MQ-3", "_[/b]": "MQ135"}
NAME = "<b>$x$ '乙'"
SCENARIO = {
    "rig": "rig.toml",
    "protocol": {
        "steps": [
            {"name": "baseline", "duration_s": 10},
            {"name": "sample", "duration_s": 20, "route": "sample"},
            {"name": "purge", "duration_s": 60},
        ]
    },
    "samples": [{"counts": dict.fromkeys(GASES, 5)}],
    "simulation": {"labels": GASES},
    "analyses": [{"kind": "curves"}],
    "checks": [{"name": NAME, "metric": "curves.classes", "at_least": len(GASES)}],
}


def drawn_text(page):
    """The text in a page's plots, after making sure that none became markup in the page itself."""
    html = Path(page).read_text(encoding="utf-8")
    assert not re.search("<b>[$x]|<i>MQ", html)
    plots = [ElementTree.fromstring(base64.b64decode(each)) for each in re.findall('base64,([^"]+)', html)]
    return {text.strip() for plot in plots for text in plot.itertext()}


@pytest.fixture
def files_arrive_whole(monkeypatch, tmp_path):
    """While every command runs anyway: each file that they leave must have been moved into its place."""
    moved, replace = set(), Path.replace
    monkeypatch.setattr(Path, "replace", lambda old, new: moved.add(new.resolve()) or replace(old, new))
    yield
    written = {file.resolve() for file in tmp_path.rglob("*") if file.is_file() and file.suffix != ".sqlite"}
    assert {file.name for file in written - moved} - {".lock"} == {"rig.toml", f"{NAME}.toml"}


def test_names_stay_text(enose, long_profile, files_arrive_whole):
    def done(*arguments):
        finished = enose(*arguments)
        assert finished.code == 0, finished.err
        return finished.out

    channels = [{"name": name, "part": part} for name, part in PARTS.items()]
    rig = {"kind": "simulated", "rate_hz": 1, "flow_sccm": 500, "channels": channels}
    Path("rig.toml").write_text(tomli_w.dumps(rig), encoding="utf-8")
    Path(f"{NAME}.toml").write_text(tomli_w.dumps(SCENARIO), encoding="utf-8")

    assert NAME in done("run", f"{NAME}.toml", "--out", NAME, "--figures", "pdf")
    assert drawn_text(f"{NAME}/report.html") >= {*GASES, *PARTS}
    assert ElementTree.parse(f"{NAME}/junit.xml").find(".//testcase").get("name") == NAME
    assert "乙醇" in next(Path(NAME, "figures").glob("01-*.svg")).read_text(encoding="utf-8")

    done("export", NAME, "--out", f"{NAME}.csv")
    assert not pd.read_csv(f"{NAME}.csv")["label"].str.startswith("=").any()
    done("import", f"{NAME}.csv", "--out", "back.nc")
    back = load_recording("back.nc")
    assert (set(back["label"].values), list(back["channel"].values)) == (set(GASES), list(PARTS))

    done("train", NAME, "--out", f"{NAME}.model")
    assert drawn_text(f"{NAME}.html") >= set(GASES)
    answers = json.loads(done("predict", f"{NAME}.model", NAME, "--json"))["predictions"]
    assert {answer["nearest"] for answer in answers} == set(GASES)

    if long_profile:
        done("inspect", NAME, "--out", "inspection.html")
        assert drawn_text("inspection.html") >= {*GASES, *PARTS}
        done("twin", NAME, "--out", "twin", "--folds", 0)
        drawn_text("twin/report.html")
        done("run", "twin/scenario.toml", "--out", "again")
        assert drawn_text("again/report.html") >= {*GASES, *PARTS}
        done("sweep", "sensor-selection", "--on", "twin", "--set", "repeats=1", "--jobs", 1, "--out", "sweep")
        drawn_text("sweep/report.html")


def test_an_escape_code_in_a_name_does_not_reach_the_terminal(enose):
    check = '{name="a\\u001b[2Jb", metric="curves.classes", at_least=101}'
    failed = enose("run", "smoke", "--set", f"checks=[{check}]")
    refused = enose("run", "a\x1b[2Jb")
    for text in (failed.out, refused.err):
        assert "a\ufffd[2Jb" in text
        assert "\x1b" not in text
