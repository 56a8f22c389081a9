"""Slips of someone writing a first scenario, through the command line."""

from pathlib import Path

import pytest

EXPOSED = 'protocol.steps = [{ name = "sample", duration_s = 20, route = "sample" }]\n'
CULTURES = 'samples = [{ domain = "rat", counts = { "E. coli" = 2 } }]\n'


def run(enose, text, rig="arduino"):
    Path("mine.toml").write_text(text)
    return enose("run", "mine.toml", "--rig", rig)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (EXPOSED + CULTURES + "simulation.carriers.rats.load = 1", "Did you mean 'rat'?"),
        (EXPOSED.replace(', route = "sample"', "") + CULTURES, "no gas would reach the sensors"),
        (
            EXPOSED
            + 'dilutions = [{ gas = "ethanol", ppm = [0, 5, 20] }]\nanalyses = [{ kind = "calibration" }]',
            "the samples have 2",
        ),
        (EXPOSED + CULTURES + 'faults = [{ kind = "leak" }]', "Did you mean 'simulation.faults'?"),
        ('kind = "simulated"\nrate_hz = 1', "mine.toml is a rig file"),
    ],
)
def test_it_is_refused_before_anything_is_measured(enose, text, said):
    finished = run(enose, text)
    assert (finished.code, said in finished.err) == (2, True)
    assert not Path("runs").exists()


def test_a_spare_carrier_beside_one_of_a_like_name_is_no_slip(enose):
    carriers = "simulation.carriers = { rat = { load = 1 }, rat2 = { load = 0.1 } }"
    assert run(enose, EXPOSED + CULTURES + carriers).code == 0


def test_a_sensor_that_is_not_plugged_in_is_pointed_out(enose):
    sensors = 'simulation.sensors = { mine = { like = "MQ135" }, mq3 = { like = "MQ137" } }'
    assert "no channel for 'mine' of" in run(enose, EXPOSED + CULTURES + sensors).out


def test_data_in_the_wrong_place_or_form_is_named(enose):
    Path("logs").mkdir()
    Path("mine.nc").write_bytes(b"\x89HDF")
    assert "`enose import` makes one" in enose("run", "classify", "--data", "logs").err
    assert "is a recording, not a scenario" in enose("sweep", "timing", "--on", "mine.nc").err
