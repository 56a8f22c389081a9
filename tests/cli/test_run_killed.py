"""`enose run` over emulated devices is killed at random moments: 5 times, and 100 in the long profile."""

import multiprocessing
import os
import random
import signal
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from enose.core.errors import InputError
from enose.core.storage import load_recording
from enose.rig.journal.format import reading, signal_rows
from enose.rig.journal.reader import read_recording
from enose.study import acquire, emulate, load_scenario
from support.cable import eventually
from support.stacks import ALICAT, BRONKHORST, FIRMWARE, STACKS, number_the_frames, rig_with
from support.tick_rig import kinds

Terminal = pytest.importorskip("support.terminal", exc_type=ImportError).Terminal  # it needs a pty
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

SPEED, FRAMES_PER_S = 25, 50
KILLED_STACKS = [  # gRPC does not bear a fork, so test_daq.py has the DAQ's client vanish instead
    FIRMWARE | {"flow": [ALICAT]},
    STACKS["csv lines, Sevenstar"],
    STACKS["Modbus TCP"] | {"flow": [BRONKHORST]},
    {"sensors": {"driver": "lines", "style": "json", "counter": {"column": "n"}}},
]
SCENARIO = """
samples = [{ counts = { ethanol = 10, acetone = 10 } }]

[protocol]
steps = [
    { name = "baseline", duration_s = 2 },
    { name = "sample", duration_s = 2, route = "sample" },
    { name = "purge", duration_s = 2 },
]
"""


@contextmanager
def served(rig_file, path):
    """The emulator in a process of its own. Yields the count of its frames, which its first channel reads."""
    processes = multiprocessing.get_context("fork")
    made = processes.RawValue("q")

    def serve():
        with emulate(rig_file, SPEED, prompts=True) as emulation:
            with (bench := emulation.emulator.bench).lock:
                number_the_frames(bench, made)
            emulation.write(path)
            emulation.emulator.raise_if_failed(wait_s=300)

    (process := processes.Process(target=serve)).start()
    try:
        eventually(path.exists)
        yield made
    finally:
        process.kill()
        process.join()


class Campaign:
    def __init__(self, folder, rig_file, made):
        self.command = ["run", folder / "study.toml", "--rig", folder / "rig.toml", "--out", folder / "out"]
        self.journal, self._made = folder / "out" / "journal.sqlite", made
        self.volts_per_frame = rig_file.devices.sensors.conversion(rig_file)[0][0]

    def last_frame_kept(self):
        query = "SELECT signal FROM blocks ORDER BY seq DESC LIMIT 50"
        with suppress(InputError), reading(self.journal) as connection:
            blobs = b"".join(blob for (blob,) in connection.execute(query))
            return round(np.nanmax(signal_rows(blobs, 3)[:, 0], initial=0) / self.volts_per_frame)
        return 0

    def kill_after(self, delay_s, once_it_records):
        """Returns the seconds of frames that the devices had taken, and the journal lacks."""
        before, terminal = self.last_frame_kept(), Terminal(*self.command, "--resume")
        terminal.answer_prompts(until=lambda: not once_it_records or self.last_frame_kept() > before)
        due_s = time.monotonic() + delay_s
        terminal.answer_prompts(until=lambda: time.monotonic() > due_s)
        made = self._made.value
        os.kill(terminal.pid, signal.SIGKILL)
        assert terminal.exit_code() == -signal.SIGKILL, terminal.screen
        return (made - self.last_frame_kept()) / FRAMES_PER_S


@pytest.mark.parametrize("number", range(20))
def test_sigkill_at_random_moments_loses_no_cycle(tmp_path, long_profile, record_property, number):
    if number and not long_profile:
        pytest.skip("only in the long profile")
    (tmp_path / "study.toml").write_text(SCENARIO)
    scenario, rig_file = load_scenario(tmp_path / "study.toml"), rig_with(KILLED_STACKS[number % 4])
    acquire(load_scenario(tmp_path / "study.toml", {"health": {}}), rig=rig_file)  # compiles for the forks
    rng, kept, lost_s = random.Random(number), [], []
    with served(rig_file, tmp_path / "rig.toml") as made:
        campaign = Campaign(tmp_path, rig_file, made)
        campaign.kill_after(rng.uniform(0, 0.4), once_it_records=False)
        for longest_s in (0.3, 1, 1.2, 1.5):
            lost_s.append(campaign.kill_after(rng.uniform(0, longest_s), once_it_records=True))
            with suppress(InputError):
                kept.append(read_recording(campaign.journal)["signal"].values)
        terminal = Terminal(*campaign.command, "--resume")
        terminal.answer_prompts()
        assert terminal.exit_code() == 0, terminal.screen
    record_property("lost_s", lost_s)
    assert (max if long_profile else min)(lost_s) <= 1  # a loaded machine can starve one run
    recording = load_recording(tmp_path / "out" / "recording.nc")
    planned = [sample.specimen for sample in scenario.plan().samples]
    assert (recording["specimen"].values.tolist(), set(recording["length"].values)) == (planned, {12})
    for signal_then in kept:
        assert_array_equal(recording["signal"][: len(signal_then)], signal_then)
    numbers = recording["signal"].values[..., 0]
    steps = np.diff(numbers[np.isfinite(numbers)])
    assert (steps >= 0 if rig_file.devices.sensors.polled else steps > 0).all()
    assert "break" in kinds(recording)
