"""When a log began, and which of its columns tell the time."""

import numpy as np
import pytest

from enose.core import InputError
from support.logs import column, imported, left_out, lines, notes


def timed(tmp_path, times, heading="time", **choices):
    rows = (f"{time};{i * 7 % 11}" for i, time in enumerate(times))
    return imported(tmp_path / "log.csv", lines([f"{heading};a", *rows]), **choices)


@pytest.mark.parametrize(
    "spelling",
    [
        "2031-04-28 14:05:0{}",
        "2031-04-28T14:05:0{}Z",
        "2031-04-28 14:05:0{} UTC",
        "2031-04-28T16:35:0{}+02:30",
        "28.04.2031 14:05:0{},000",
        "4/28/2031 2:05:0{} PM",
        "28 Apr 2031 11:35:0{} -0230",
        "193515150{}",
        "193515150{}000",
    ],
)
def test_one_moment_in_every_spelling(tmp_path, spelling):
    recording = timed(tmp_path, map(spelling.format, range(3, 9)))
    assert recording["started_at"] == np.datetime64("2031-04-28T14:05:03")
    assert recording.attrs["period_s"] == 1


def test_a_spreadsheets_serial_number_is_a_date(tmp_path):
    recording = timed(tmp_path, [f"{45292.5 + i / 86400:.9f}" for i in range(5)])
    assert recording["started_at"] == np.datetime64("2024-01-01T12:00")


def test_a_garbled_stamp_is_placed_between_its_neighbours(tmp_path):
    recording = timed(tmp_path, [f"2031-04-28 14:05:{s:02}" for s in (0, 1, 2, 73, 4, 5)])
    assert (recording.sizes["time"], "elapsed_s" in recording) == (6, False)
    assert left_out(recording, "cells") == {"an unreadable time, placed between its neighbours": 1}


@pytest.mark.parametrize(
    ("times", "heading", "choices", "period_s"),
    [
        (["59:58.5", "59:59.0", "59:59.5", "00:00.0"], "time", {}, 0.5),
        (["10:00:00.25", "10:00:00.50", "10:00:00.75"], "time", {}, 0.25),
        (["11:59:59 PM", "12:00:01 AM", "12:00:03 AM"], "time", {}, 2),
        (["10:01", "10:02", "10:03"], "time", {}, 60),
        (["10:01", "10:02", "10:03"], "time", {"time_unit": "s"}, 1),
        ([0, 2, 4], "time (min)", {}, 120),
        ([0, 2, 4], "time", {"time_unit": "h"}, 7200),
        ([0, 100, 200], "time", {}, 0.1),
        ([0, 99, 198], "time", {}, 99),
        ([0, 3, 6], "clock face", {"time": "clock face"}, 3),
    ],
)
def test_the_unit_of_time(tmp_path, times, heading, choices, period_s):
    recording = timed(tmp_path, times, heading, **choices)
    assert (recording.attrs["period_s"], "elapsed_s" in recording) == (period_s, False)


@pytest.mark.parametrize(
    ("heading", "values", "is_time"),
    [
        ("T", [0, 2, 4, 6, 8, 10], True),
        ("T", [20, 20.1, 20.5, 22, 22.2, 25], False),
        ("T", [20, 22, 23, 26, 28, 31], False),
        ("T (°C)", [20, 22, 24, 26, 28, 30], False),
        ("t", [20, 20.1, 20.5, 22, 22.2, 25], True),
        ("t", [20, 20.1, 20.5, 22, 21.9, 25], False),
    ],
)
def test_a_single_letter_is_the_time_only_if_it_runs_like_one(tmp_path, heading, values, is_time):
    assert len(column(timed(tmp_path, values, heading), "channel")) == 2 - is_time


def test_day_and_month_are_told_by_how_the_dates_run_on(tmp_path):
    times = ["02/03/2031 23:59:59", "03/03/2031 00:00:00", "03/03/2031 00:00:01"]
    recording = timed(tmp_path, times)
    assert recording["started_at"] == np.datetime64("2031-03-02T23:59:59")
    assert "read day first" in notes(recording)
    with pytest.raises(InputError, match="not a month-first date"):
        timed(tmp_path, ["28/04/2031 10:00:00", "28/04/2031 10:00:01"], dates="month-first")


def test_of_two_clocks_the_one_that_runs_is_used(tmp_path):
    rows = (f"2031-04-28 14:05:00,{250 * i},{i * 7 % 11}" for i in range(6))
    assert imported(tmp_path / "log.csv", lines(["date,time,a", *rows])).attrs["period_s"] == 0.25


@pytest.mark.parametrize("date", ["28/12/2031", "12/28/2031"])
def test_december_is_a_month(tmp_path, date):
    recording = timed(tmp_path, [f"{date} 10:00:0{i}" for i in range(3)])
    assert recording["started_at"] == np.datetime64("2031-12-28T10:00")


def test_a_time_column_without_one_number_is_no_clock(tmp_path):
    assert "No times are logged" in notes(timed(tmp_path, ["nan"] * 5))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Year,Month,Day,Hour,Minute,Second,a", "2031,4,28,14,5,{0},{1}"),
        ("day,month,year,hours,min,sec,a", "28,4,31,14,5,{0},{1}"),
        ("Scan,Time,a,Alarm 101", "{0},04/28/2031 14:05:0{0}:000,{1},0"),
        (
            '"TOA5","Hut","CR1000"\n"TIMESTAMP","RECORD","a"\n"TS","RN","mV"\n"","","Avg"',
            '"2031-04-28 14:05:0{0}",50{0},{1}',
        ),
    ],
)
def test_a_data_loggers_clock_and_counters_are_no_sensors(tmp_path, header, row):
    recording = imported(
        tmp_path / "log.dat", lines([header, *(row.format(i, i * 7 % 11) for i in range(3, 9))])
    )
    assert column(recording.isel(channel=recording["kind"] == "gas"), "channel") == ["a"]
    assert recording["started_at"] == np.datetime64("2031-04-28T14:05:03")


def test_one_elapsed_time_in_three_units_is_not_summed(tmp_path):
    rows = (f"{i / 360:.4f},{i / 6:.3f},{10 * i},{i * 7 % 11}" for i in range(9))
    assert imported(tmp_path / "log.csv", lines(["hours,minutes,seconds,a", *rows])).attrs["period_s"] < 10.1
