import datetime
import json
import zipfile
from types import SimpleNamespace

import numpy as np
import openpyxl
import pytest

from enose.core import InputError, Recipe, import_logs
from enose.core.readers import formats, workbook
from enose.core.readers.sample_sheet import read_sample_sheet
from support.logs import column, imported, left_out, lines, notes, write


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_text_cells_and_a_title(tmp_path):
    start = datetime.datetime(2031, 1, 2, 3, 4, 5)
    rows = [
        [start + datetime.timedelta(seconds=2 * i), a, "21,5 °C"] for i, a in enumerate([1.234, 987, 1.5])
    ]
    path = save_workbook(
        tmp_path / "a.xlsx", Info=[["By the lab"]], Run=[["Run 7"], [], ["when", " MQ2 ", "in"], *rows]
    )
    recording = import_logs(path)
    np.testing.assert_allclose(recording["signal"][0], [[1.234, 21.5], [987, 21.5], [1.5, 21.5]])
    assert (recording.attrs["period_s"], column(recording, "kind")) == (2, ["gas", "ambient"])
    assert left_out(recording, "files") == {"a sheet with no readings": 1}


def test_each_sheet_is_a_log_that_its_title_labels(tmp_path):
    path = save_workbook(
        tmp_path / "a.xlsx", tea=[["a", "b"], [5, 2], [1, 9]], rum=[["a", "b"], [7, 3], [2, 2]]
    )
    assert column(import_logs(path), "label") == ["tea", "rum"]
    assert column(import_logs(path, Recipe(worksheet="rum")), "signal") == [[[7, 3], [2, 2]]]


def test_limits_on_size_are_checked_before_reading(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 2**21)
    monkeypatch.setattr(workbook, "MAX_DOCUMENT_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than 1 MiB"):
        import_logs(tmp_path / "a.xlsx")
    monkeypatch.setattr(formats, "MAX_LOG_BYTES", 10)
    with pytest.raises(InputError, match="the limit for a log"):
        imported(tmp_path / "log.csv", "1,2,3\n" * 5)


@pytest.mark.parametrize("suffix", [".xlsx", ".npz", ".tdms", ".bmerawdata", ".xls", ".nc"])
def test_a_damaged_or_foreign_file_is_named(tmp_path, suffix):
    with pytest.raises(InputError, match=f"log{suffix}"):
        imported(tmp_path / f"log{suffix}", "not what its name says, " * 9)


@pytest.mark.parametrize(
    ("names", "units", "row"),
    [
        ("X_Value\tA\tB", "V\tohm", "\t{a}\t{b}"),
        ("X_Value\tA\tB", "V\tohm", "{t}\t{a}\t{b}"),
        ("X_Value\tA\tX_Value\tB", "V\t\tohm", "{t}\t{a}\t{t}\t{b}"),
    ],
)
def test_lvm_segments_follow_one_another(tmp_path, names, units, row):
    segment = ["\t", "Channels\t2", "Date\t2031/02/19", "Time\t09:51:40,5", f"Y_Unit_Label\t{units}"]
    segment += ["Delta_X\t0,5\t0,5", "***End_of_Header***\t", f"{names}\tComment"]
    rows = [row.format(t=i / 2, a=f"1.23{i}", b=i * i).replace(".", ",") for i in range(4)]
    head = ["LabVIEW Measurement\t", "Separator\tTab", "Decimal_Separator\t,", "***End_of_Header***\t"]
    recording = imported(tmp_path / "a.lvm", lines([*head, *segment, *rows[:2], *segment, *rows[2:]]))
    np.testing.assert_allclose(recording["signal"][0], [[1.23 + i / 1000, i * i] for i in range(4)])
    assert (column(recording, "unit"), recording.attrs["period_s"]) == (["V", "ohm"], 0.5)
    assert recording["started_at"] == np.datetime64("2031-02-19T09:51:40.5")
    assert [path.name for path in tmp_path.iterdir()] == ["a.lvm"]


def test_tdms_channels_share_the_fastest_clock(tmp_path):
    from nptdms import ChannelObject, TdmsWriter

    with TdmsWriter(tmp_path / "a.tdms") as writer:
        fast = ChannelObject(
            "g", "MQ2", np.array([5.0, 1, 4, 2, 9]), {"wf_increment": 0.1, "unit_string": "V"}
        )
        writer.write_segment(
            [fast, ChannelObject("g", "temp", np.array([20.0, 22, 26]), {"wf_increment": 0.2})]
        )
    recording = import_logs(tmp_path / "a.tdms")
    assert column(recording, "signal") == [[[5, 20], [1, 21], [4, 22], [2, 24], [9, 26]]]
    assert (column(recording, "unit"), recording.attrs["period_s"]) == (["V", ""], 0.1)


@pytest.mark.parametrize("is_cut", [False, True])
def test_bme688_steps_become_channels(tmp_path, is_cut):
    keys = "sensor_index timestamp_since_poweron real_time_clock temperature pressure relative_humidity"
    keys += " resistance_gassensor heater_profile_step_index label_tag error_code"
    rows = [
        [
            sensor,
            3000 * scan + 900 * step + sensor,
            0,
            20 + step,
            990,
            40,
            100 * scan + 10 * sensor + step,
            step,
        ]
        for scan in range(8)
        for step in range(3)
        for sensor in range(2)
    ]
    rows = [[*row, 1 + row[1] // 12_000, int((row[1] // 3000, row[0]) == (1, 1))] for row in rows]
    body = {"dataColumns": [{"key": key} for key in keys.split()], "dataBlock": rows}
    text = json.dumps({"rawDataBody": body})
    write(
        tmp_path / "a.bmelabelinfo", json.dumps({"labelInformation": [{"labelTag": 1, "labelName": "tea"}]})
    )
    recording = imported(tmp_path / "a.bmerawdata", text[:-3] + ", [0, 9" if is_cut else text)
    assert column(recording, "label") == ["tea", "2"]
    np.testing.assert_array_equal(
        recording["signal"].sel(channel="sensor 1 step 2")[0], [12, np.nan, 212, 312]
    )
    assert recording["signal"].sel(channel="sensor 0 temperature")[0, 0] == 21
    assert (recording.attrs["period_s"], left_out(recording, "rows")) == (
        3,
        {"the kit's error code is set": 3},
    )


def test_npz_keeps_what_it_knows_about_cycles(tmp_path):
    values = np.arange(24.0).reshape(2, 4, 3)
    values[1, 3] = np.nan
    known = {"y": [1.0, 2.0], "batch": [7, 8], "channels": ["a", "b", "Humidity"], "period_s": 0.5}
    np.savez(tmp_path / "a.npz", X=values, extra=np.zeros((5, 5)), **known)
    recording = import_logs(tmp_path / "a.npz")
    np.testing.assert_array_equal(recording["signal"], values)
    assert [column(recording, name) for name in ("label", "domain", "length")] == [
        ["1", "2"],
        ["7", "8"],
        [4, 3],
    ]
    assert (column(recording, "kind")[2], recording.attrs["period_s"]) == ("ambient", 0.5)
    assert "extra" in notes(recording)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"data": [1]}, "no array X"),
        ({"X": [1, 2]}, "X must be"),
        ({"X": [[1], [2]], "y": [1, 2, 3]}, "label array has shape"),
        ({"X": [[1]], "y": np.array(["a"], object)}, "astype"),
        ({"X": [[[1]]], "period_s": 0}, "period_s"),
    ],
)
def test_a_wrong_npz_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        import_logs(tmp_path / "a.npz")


def test_drift_files_are_batches(tmp_path):
    write(tmp_path / "batch10.dat", "3 1:5.5 2:6\n3 1:5.")
    write(tmp_path / "batch2.dat", "1;50.0 1:1.5 2:-2 \r\n2;10 1:3 2:4 \r\n")
    recording = import_logs(tmp_path)
    assert column(recording, "features") == [[1.5, -2], [3, 4], [5.5, 6]]
    assert (column(recording, "label"), column(recording, "domain")) == (["1", "2", "3"], ["2", "2", "10"])
    assert column(recording, "concentration")[:2] == [[50, 0], [0, 10]]


SHEET = [
    ["file", "label", "day", "ethanol_ppm"],
    ["a", "café, black", "2031-04-28", "1200.5"],
    ["b", "NA", "", "5"],
]


@pytest.mark.parametrize(
    "text",
    [
        'file,label,day,ethanol_ppm\na,"café, black",2031-04-28,1200.5\nb,NA,,5',
        "Samples;;;\r\n;;;\r\nfile;label ;day;ethanol_ppm;\r\n"
        "a;café, black;28.04.2031;1.200,5\r\n\r\nb;NA;;5\r\n".encode("cp1252"),
        "file\tlabel\tday\tethanol_ppm\n"
        "a\tcafe\u0301, black\t4/28/2031\t1,200.5\nb\tNA\t\t5\nTotal\t\t\t9\n".encode("utf-16"),
    ],
    ids=["clean", "german", "american"],
)
def test_a_sample_sheet_as_people_save_it(tmp_path, text):
    sheet = read_sample_sheet(write(tmp_path / "s.csv", text))
    assert [list(sheet), *sheet.values.tolist()] == SHEET


def test_a_sample_sheet_in_a_workbook(tmp_path):
    rows = [
        ["Samples"],
        SHEET[0],
        ["a", "café, black", datetime.datetime(2031, 4, 28), 1200.5],
        ["b", "NA", None, 5.0],
    ]
    sheet = read_sample_sheet(save_workbook(tmp_path / "s.xlsx", Help=[["Fill in"]], List=rows))
    assert [list(sheet), *sheet.values.tolist()] == SHEET


def test_a_stray_comma_in_a_sample_sheet_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 2 has 'black'"):
        read_sample_sheet(write(tmp_path / "s.csv", "file,label\na,tea,black\n"))


def test_a_sheet_of_one_column_may_have_commas_in_its_cells(tmp_path):
    assert read_sample_sheet(write(tmp_path / "s.csv", "label\ntea, black\nrum\n")).values.tolist() == [
        ["tea, black"],
        ["rum"],
    ]


def test_a_quote_that_never_closes_is_refused_in_a_sample_sheet(tmp_path):
    with pytest.raises(InputError, match="opens in row 2 and never closes"):
        read_sample_sheet(write(tmp_path / "s.csv", 'file,label\na,"tea\nb,rum\n'))


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = save_workbook(
        tmp_path / "a.xlsx", new=[["a", "b"], [5, 2], [1, 9]], old=[["a", "b"], [7, 3], [2, 2]]
    )
    book = openpyxl.load_workbook(path)
    book["old"].sheet_state = "hidden"
    book.save(path)
    assert column(import_logs(path), "signal") == [[[5, 2], [1, 9]]]
    assert column(import_logs(path, Recipe(worksheet="old")), "signal") == [[[7, 3], [2, 2]]]


def test_tdms_channels_without_a_clock_go_row_by_row(tmp_path):
    from nptdms import ChannelObject, TdmsWriter

    with TdmsWriter(tmp_path / "a.tdms") as writer:
        channels = {"MQ2": np.array([5.0, 1, 4]), "MQ3": np.array([7, 3]), "label": ["tea"] * 3}
        writer.write_segment([ChannelObject("g", name, values) for name, values in channels.items()])
    recording = import_logs(tmp_path / "a.tdms")
    np.testing.assert_array_equal(recording["signal"], [[[5, 7], [1, 3], [4, np.nan]]])
    assert column(recording, "label") == ["tea"]


def test_npz_keeps_what_it_knows_about_channels(tmp_path):
    known = {"units": ["V", "%"], "kind": ["gas", "readback"], "load_kohm": [1, 4.7], "length": [2, 3]}
    np.savez(tmp_path / "a.npz", X=np.ones((2, 3, 2)), y=[2, 1], gases=["rum", "tea"], **known)
    recording = import_logs(tmp_path / "a.npz")
    found = [column(recording, name) for name in ("unit", "kind", "load_ohm", "gas")]
    assert found == [["V", "%"], ["gas", "readback"], [1000, 4700], ["tea", "rum"]]
    assert np.isnan(recording["signal"].values[..., 0]).tolist() == [[False, False, True], [False] * 3]


def test_an_npz_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    np.savez(tmp_path / "a.npz", X=np.zeros((2, 2)))
    monkeypatch.setattr(zipfile.ZipFile, "infolist", lambda archive: [SimpleNamespace(file_size=9 * 2**30)])
    with pytest.raises(InputError, match="it unpacks to more than 8 GiB, the limit"):
        import_logs(tmp_path / "a.npz")


@pytest.mark.parametrize(("last", "rows"), [("3 1:5.50 2:6.2", 2), ("3 1:5.50 2:6.25", 3)])
def test_a_drift_row_without_a_line_end_counts_if_its_last_number_is_whole(tmp_path, last, rows):
    recording = imported(tmp_path / "batch1.dat", "1 1:1.50 2:2.25\n2 1:3.00 2:4.75\n" * 3 + last)
    assert recording.sizes["cycle"] == 4 + rows


def test_a_blank_line_does_not_end_a_drift_file(tmp_path):
    recording = imported(tmp_path / "batch1.dat", "1 1:1 2:2\n\n2 1:3 2:4\n3 1:5")
    assert column(recording, "features") == [[1, 2], [3, 4]]
    assert left_out(recording) == {"blank": 1, "cut off": 1}


def test_a_sheet_without_a_known_heading_starts_at_its_first_full_row(tmp_path):
    sheet = read_sample_sheet(write(tmp_path / "s.csv", "My samples,\nodour,animal\ntea,r1\nrum,r2\n"))
    assert [list(sheet), *sheet.values.tolist()] == [["odour", "animal"], ["tea", "r1"], ["rum", "r2"]]


@pytest.mark.parametrize("names", ["{}", "not JSON"])
def test_an_unreadable_bme688_label_file_leaves_the_kits_numbers(tmp_path, names):
    keys = (
        "sensor_index heater_profile_step_index timestamp_since_poweron real_time_clock resistance_gassensor"
    )
    columns = [{"key": key} for key in f"{keys} temperature pressure relative_humidity label_tag".split()]
    rows = [
        [0, step, 1000 * scan + step, 0, 9 * scan, 20, 990, 40, 7] for scan in range(4) for step in (0, 1)
    ]
    write(tmp_path / "a.bmelabelinfo", names)
    text = json.dumps({"rawDataBody": {"dataColumns": columns, "dataBlock": rows}})
    recording = imported(tmp_path / "a.bmerawdata", text)
    assert (column(recording, "label"), "cannot be read" in notes(recording)) == (["7"], True)


def test_a_quoted_cell_of_a_sample_sheet_may_follow_a_space(tmp_path):
    sheet = read_sample_sheet(write(tmp_path / "s.csv", 'file, label\na, "tea, black"\n'))
    assert sheet.values.tolist() == [["a", "tea, black"]]


def test_the_drift_sets_sensors_are_named_as_in_its_features(tmp_path):
    row = "1;10.0 " + " ".join(f"{index}:0.5" for index in range(1, 129))
    recording = imported(tmp_path / "batch1.dat", f"{row}\n{row}\n")
    assert recording["sensor"].sel(feature=["s01_dR", "s16_dR_norm"]).values.tolist() == ["s01", "s16"]
