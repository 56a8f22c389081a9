import numpy as np
import pytest

from enose.core import InputError, Recipe, import_logs, recipe_of
from enose.core.onsets import find_onset, find_onsets
from enose.core.recording import Quality
from support.logs import as_csv, column, imported, left_out, lines, notes, response, write


def table(heading, cells):
    return lines([f"a,{heading}", *(f"{i * 7 % 11},{cell}" for i, cell in enumerate(cells))])


def test_a_phase_column_cuts_and_the_exposure_gives_the_label(tmp_path):
    cells = ["preheat,air"] * 5
    for label in ("tea", "tea", "rum"):
        cells += ["baseline,air"] * 3 + [f"sample,{label}"] * 2 + ["purge,air"] * 4
    recording = imported(tmp_path / "log.csv", table("phase,label", cells))
    assert (column(recording, "label"), column(recording, "length")) == (["tea", "tea", "rum"], [9] * 3)
    assert column(recording, "group") == ["log.csv #1", "log.csv #1", "log.csv #2"]
    assert recording["phase_name"].values[recording["phase"][1, 3]] == "sample"
    assert left_out(recording, "rows") == {"outside any cycle": 5}


@pytest.mark.parametrize(
    ("heading", "cells", "choices", "lengths"),
    [
        ("cycle", [1] * 5 + [2] * 6, {}, [5, 6]),
        ("cycle", [1] * 5 + [2] * 6, {"cut": "none"}, [11]),
        ("cycle", [1, 1, "", 1, 1, 2, 2, 2, 2, 3, "", 3, 3], {}, [5, 4, 4]),
        ("label", ["tea", "", "", "", "rum", "", "", ""], {}, [4, 4]),
        ("phase", ["air"] * 3 + ["gas"] * 3 + ["air"] * 3, {}, [9]),
        ("status", (["OK"] * 6 + ["ERR"]) * 3, {}, [21]),
        ("valve", ([0] * 2 + [1] * 2) * 3, {"phase": "valve"}, [4, 4, 4]),
        ("b", [5] * 25, {"cycle_s": 10, "skip_s": 2}, [10, 10]),
        ("time", [0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 90, 91], {"cut": "restarts"}, [6, 5, 2]),
    ],
)
def test_ways_to_cut(tmp_path, heading, cells, choices, lengths):
    assert column(imported(tmp_path / "log.csv", table(heading, cells), **choices), "length") == lengths


def test_a_row_per_sample_is_a_feature_table(tmp_path):
    recording = imported(tmp_path / "log.csv", table("class", "abab"))
    assert (column(recording, "features"), column(recording, "label")) == (
        [[0], [7], [3], [10]],
        list("abab"),
    )


def marked(start, end):
    rows, now = [], 1_900_000_000
    for pause in (0, 0, 500, 0):
        now += pause
        for mark in ("", start, f"{start}\n# PUMP ON", "", "# PUMP OFF", "", end):
            now += 1
            rows += [mark, f"{now}\t{now * 7 % 11}\t{now * 5 % 13}"]
    return lines(rows)


def test_evident_markers_cut_and_pauses_part_groups(tmp_path):
    recording = imported(tmp_path / "log.csv", marked("###_CYCLE_STARTED_###", "--- end of cycle ---"))
    assert column(recording, "length") == [5] * 4
    assert column(recording, "group") == ["log.csv #1"] * 2 + ["log.csv #2"] * 2


@pytest.mark.parametrize(
    ("script", "lengths"),
    [("S...E.S....", [3, 4]), ("S.S...S..E.", [4, 2]), ("..E...E....", [2, 3, 4])],
    ids=["last cycle left open", "marker written twice", "end markers alone"],
)
def test_markers_that_do_not_come_in_pairs(tmp_path, script, lengths):
    rows = (f"{i * 7 % 11},{i * 5 % 13}" if mark == "." else f"# {mark}" for i, mark in enumerate(script))
    markers = {"start_marker": "S" if "S" in script else None, "end_marker": "E", "align": "start"}
    assert column(imported(tmp_path / "log.csv", lines(["a,b", *rows]), **markers), "length") == lengths


def test_markers_of_ones_own(tmp_path):
    text = marked("GO", "NOGO")
    assert "--start-marker" in notes(imported(tmp_path / "log.csv", text))
    choices = {"start_marker": "go", "end_marker": "NOGO", "cycles_per_group": 1, "align": "start"}
    recording = imported(
        tmp_path / "log.csv", text, phase_markers={"on": "PUMP ON", "off": "PUMP OFF"}, **choices
    )
    assert column(recording, "phase")[0] == [-1, 0, 0, 1, 1]
    assert len(set(column(recording, "group"))) == 4
    with pytest.raises(InputError, match="no line has the marker 'START'"):
        imported(tmp_path / "log.csv", text, start_marker="START")


def test_onsets_are_found_despite_spikes_gaps_and_dead_channels():
    values = np.column_stack([response(600, [40, 170, 330, 520]), np.zeros(600), np.full(600, np.nan)])
    values[20, 0], values[100:104] = 5000, np.nan
    np.testing.assert_allclose(find_onsets(values), [40, 170, 330, 520], atol=1)
    assert find_onset(values[:160]) == pytest.approx(40, abs=1)


def test_noise_and_drift_have_no_onset():
    assert find_onset(response(200, [])) is None
    assert find_onset(response(200, []) + np.arange(200)[:, None]) is None
    assert find_onsets(response(200, [])).size == 0


def test_cutting_at_onsets(tmp_path):
    recording = imported(
        tmp_path / "log.csv", as_csv(response(500, [40, 170, 330])), cut="onsets", baseline_s=10
    )
    np.testing.assert_allclose(column(recording, "length"), [130, 160, 180], atol=1)


def test_unequal_cycles_are_lined_up_and_new_logs_follow(tmp_path):
    write(tmp_path / "logs/a.csv", as_csv(response(120, [20])))
    write(tmp_path / "logs/b.csv", as_csv(response(160, [45])))
    doubled = np.repeat(response(130, [31]), 2, axis=0)
    write(tmp_path / "logs/c.csv", as_csv(doubled, 0.5))
    recording = import_logs(tmp_path / "logs")
    assert recording.attrs["period_s"] == 1
    np.testing.assert_allclose(recording["signal"][1:, :90, 0], recording["signal"][[0, 0], :90, 0], atol=2)
    assert left_out(recording, "rows") == {"baseline before the common start": 25 + 11}
    new = import_logs(tmp_path / "logs/b.csv", recipe_of(recording).for_new_logs())
    np.testing.assert_array_equal(new["signal"][0], recording["signal"][1])
    assert column(import_logs(tmp_path / "logs", Recipe(align="start")), "length") == [120, 160, 130]


def test_channels_are_matched_by_name_and_unit(tmp_path):
    write(tmp_path / "1.csv", "a (V),b,temp\n5,2,20\n1,9,20\n")
    write(tmp_path / "2.csv", "B,a (mV)\n3,4000\n8,2000\n")
    np.testing.assert_array_equal(import_logs(tmp_path)["signal"][1], [[4, 3, np.nan], [2, 8, np.nan]])
    write(tmp_path / "3.csv", "a,c\n3,4\n8,2\n")
    with pytest.raises(InputError, match=r"1\.csv has no channel c, which 3\.csv has"):
        import_logs(tmp_path)


def test_counts_become_resistance(tmp_path):
    text, loads = "a,b,temp\n512,256,20\n1023,0,21\n", {"load_ohm": [1000, 2000]}
    recording = imported(tmp_path / "log.csv", text, adc_bits=10, **loads)
    np.testing.assert_array_equal(recording["signal"][0], [[1000, 6000, 20], [np.nan, np.nan, 21]])
    assert column(recording, "unit") == ["ohm", "ohm", ""]
    assert left_out(recording, "cells") == {"at the divider's rail": 2}
    assert column(recording, "quality") == [[[0, 0, 0], [Quality.SATURATED, Quality.SATURATED, 0]]]
    with pytest.raises(InputError, match="--adc-bits"):
        imported(tmp_path / "log.csv", text, **loads)
    volts = imported(tmp_path / "log.csv", "a (mV)\n1100\n", load_ohm=[1000], supply_v=3.3, across="sensor")
    assert volts["signal"].item() == pytest.approx(500)


def test_the_recipe_names_and_sorts_channels(tmp_path):
    choices = {"channels": ["TGS826 [ohm]", "humidity", "x", "y"], "readback": ["x"], "ignore": ["y"]}
    recording = imported(tmp_path / "log.csv", "5,2,7,1\n1,9,3,1\n", **choices)
    assert (column(recording, "kind"), column(recording, "unit")[0]) == (
        ["gas", "ambient", "readback"],
        "ohm",
    )
    with pytest.raises(InputError, match="Did you mean 'MQ2'"):
        imported(tmp_path / "log.csv", "MQ2,b\n5,2\n", ignore=["MQ-2"])


def test_resampling_bridges_a_late_row_but_not_a_pause(tmp_path):
    times = [0, 2, 4, 6, 12, 14, 16, 30, 32, 34]
    recording = imported(
        tmp_path / "log.csv", lines(["time,a", *(f"{t},{t / 4}" for t in times)]), period_s=1
    )
    seconds = np.arange(35)
    expected = np.where((seconds > 16) & (seconds < 30), np.nan, seconds / 4)
    np.testing.assert_allclose(recording["signal"][0, :, 0], expected, atol=1e-5)


def test_an_onset_needs_three_frames_of_baseline():
    def step_after(frame):
        return -np.expm1(-np.maximum(np.arange(60.0) - frame, 0) / 6)[:, None]

    assert (find_onset(step_after(2)), find_onset(step_after(3))) == (None, 3)


def test_a_rare_line_that_numbers_the_cycle_holds_for_the_rows_after_it(tmp_path):
    rows = [f"a: {i * 7 % 11}, b: {i * 5 % 13}" for i in range(11)]
    text = lines(["cycle: 1", *rows[:5], "cycle: 2", *rows[5:]])
    assert column(imported(tmp_path / "log.txt", text), "length") == [5, 6]


def test_a_label_on_its_own_line_after_each_row_belongs_to_that_row(tmp_path):
    rows = (f"a: {i * 7 % 11}, b: {i * 5 % 13}\nlabel: {1 + (i >= 5)}" for i in range(11))
    assert column(imported(tmp_path / "log.txt", lines(rows)), "length") == [5, 6]


def test_cycles_of_one_length_are_lined_up_only_if_asked(tmp_path):
    for name, onset in (("a", 20), ("b", 45)):
        write(tmp_path / f"{name}.csv", as_csv(response(120, [onset])))
    assert column(import_logs(tmp_path), "length") == [120, 120]
    assert column(import_logs(tmp_path, Recipe(align="onset")), "length") == [120, 95]


def test_an_unnamed_last_column_of_text_gives_the_labels(tmp_path):
    rows = (f"{i * 7 % 11},{i * 5 % 13},{'tea' if i < 5 else 'rum'}" for i in range(10))
    assert column(imported(tmp_path / "log.csv", lines(rows)), "label") == ["tea", "rum"]


@pytest.mark.parametrize(
    ("headings", "choices"),
    [
        ("Gas,Concentration (ppm)", {"phase": "valve", "label": "gas"}),
        ("Gas,ppm", {"cycle_s": 100}),
        ("odour,conc", {"cycle_s": 100}),
    ],
)
def test_a_cycle_takes_the_gas_and_level_of_its_exposure_not_of_its_purge(tmp_path, headings, choices):
    given = [("CO", 10), ("CO", 50), ("NO", 10)]
    states = [f"1,{gas},{ppm}" if 20 <= s < 50 else "0,air,0" for gas, ppm in given for s in range(100)]
    rows = (f"{i * 7 % 11},{i * 5 % 13},{state}" for i, state in enumerate(states))
    recording = imported(tmp_path / "log.csv", lines([f"a,b,valve,{headings}", *rows]), **choices)
    assert column(recording, "label") == ["CO", "CO", "NO"]
    assert column(recording, "concentration") == [[10, 0], [50, 0], [0, 10]]


def test_a_ppm_that_wanders_is_a_sensor(tmp_path):
    rows = (f"{i * 7 % 11},{i * 5 % 13},{400 + i % 3}" for i in range(50))
    assert column(imported(tmp_path / "log.csv", lines(["a,b,ppm", *rows])), "channel") == ["a", "b", "ppm"]
