"""Whatever the file holds: right values, a counted skip or a clear error."""

import contextlib

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from enose.core import InputError, import_summary, save_recording
from enose.core.lines import Line, Skip, parse_line, split_line
from enose.core.readers.line_templates import TemplateSplitter
from support.logs import imported, left_out

pytestmark = pytest.mark.filterwarnings("error")
PIECES = [
    *'0159.,;:=-e"#{}[] \t\n\r\x00°',
    "\n",
    "\n",
    "12.5",
    "nan",
    "time",
    "label",
    "phase",
    "cycle",
    "sensor",
]
PIECES += ["ppm", "1e99", "10:00:01", "2031-01-02", " -> ", "1/2/2031", "MQ2", "1900000000", "cycle start"]
SAMPLES = [
    "time,a,b,label\n" + "".join(f"{i},{i * 7 % 5}.5,9,{'xy'[i // 4]}\n" for i in range(8)),
    "when;a;phase\n" + "".join(f"2031-01-02 10:00:0{i};{i * 7 % 5},5;{'pq'[i // 2 % 2]}\n" for i in range(8)),
    "".join(f"10:00:0{i}.1 -> a: {i * 7 % 5}ppm, b: 2\n" for i in range(6)),
    "".join(f'{{"t": {i}, "s": [{i * 7 % 5}, 2]}}\n' for i in range(6)),
    "t  sensor  v\n" + "".join(f"{i // 2}  {'mn'[i % 2]}       {i * 7 % 5}\n" for i in range(8)),
    "cycle,label,domain,group,role,time_s,a [V]\n" + "".join(f"1,x,,,sample,{i},5\n" for i in range(4)),
    "LabVIEW Measurement\n***End_of_Header***\nChannels\t1\nDelta_X\t1\n"
    "***End_of_Header***\nX_Value\ta\n\t5\n\t2\n",
    "1;5 1:2.5 2:3\n2;5 1:4 2:1\n",
]
scraps = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed") / "log.txt"


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(SAMPLES))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(scraps) + text[at + draw(st.sampled_from([0, 0, 1, 5, 1000])) :]
    return text


@given(st.one_of(damaged(), damaged(), st.lists(scraps).map("".join), st.binary()))
@example("12.512.5")
def test_any_file_imports_or_is_refused(path, content):
    with contextlib.suppress(InputError):
        recording = imported(path, content)
        assert import_summary(recording).cycles == recording.sizes["cycle"]
        save_recording(recording, path.with_suffix(".nc"))


@given(st.lists(scraps).map("".join))
def test_any_line_is_parsed_or_skipped(text):
    assert isinstance(parse_line(text), Line | Skip)


@given(
    rows=st.lists(st.tuples(*[st.integers(-(10**6), 10**6)] * 3), min_size=12, max_size=40),
    style=st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", ","), ("  ", "."), (", ", ".")]),
    junk=st.dictionaries(
        st.integers(1, 11), st.sampled_from(["", "# x", "Reset!", "7", "é" * 9]), max_size=4
    ),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_values_survive_any_style_and_junk(path, rows, style, junk, end, encoding):
    values = np.array(rows) / 100
    text = [style[0].join(f"{value:.2f}".replace(".", style[1]) for value in row) for row in values]
    for at, line in junk.items():
        text.insert(at, line)
    recording = imported(path, end.join([style[0].join("abc"), *text, ""]).encode(encoding))
    np.testing.assert_array_equal(recording["signal"][0], values.astype(np.float32))
    assert sum(left_out(recording).values()) == len(junk)


@given(
    form=st.sampled_from(
        [
            "MQ2: {}, MQ3: {} ppm",
            "10:00:01.5 -> a={} s1={}",
            '{{"s": [{}, {}], "b": {{"2": 2}}}}',
            "MQ2: raw={} v={}",
        ]
    ),
    cells=st.lists(st.tuples(*[st.sampled_from(["2", "-3.5", "1", "1e3", "nan", "true", "", "2,5"])] * 2)),
)
def test_templates_split_as_the_line_parser_does(form, cells):
    splitter, lines = TemplateSplitter(), [form.format(*pair) for pair in cells]
    assert list(map(splitter.split, lines)) == list(map(split_line, lines))
