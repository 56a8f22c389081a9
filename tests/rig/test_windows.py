"""What differs on Windows. Most of these run only there, or under Wine."""

import ctypes
import signal
import subprocess
import sys
import time
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from enose.rig.drivers.clock import Clock
from enose.rig.journal.format import read_only_uri
from enose.rig.windows import ES_CONTINUOUS, ES_SYSTEM_REQUIRED
from enose.study import emulate
from support.stacks import FIRMWARE, STACKS, opened, rig_with

only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="it needs Windows")

# CtrlRoutine is what the console starts in a new thread of each process, when its window is closed.
CLOSED = """
import ctypes, os, threading, time
from enose.rig.stopping import Stopped, StopSignals

def close_window():
    ctypes.WinDLL("kernelbase").CtrlRoutine(2)
    os._exit(0)

with StopSignals():
    try:
        threading.Thread(target=close_window).start()
        for _ in range(3000):
            time.sleep(0.01)
    except Stopped:
        time.sleep(0.3)
        print("made safe", flush=True)
"""
PIPED = """
from enose.rig.operator import TerminalOperator
operator = TerminalOperator(lambda message: print(message, flush=True))
import scipy.integrate
operator.ask("Loaded.")
"""


@only_on_windows
def test_closing_the_window_leaves_time_for_the_safe_state():
    assert (
        "made safe" in subprocess.run([sys.executable, "-c", CLOSED], capture_output=True, text=True).stdout
    )


@only_on_windows
def test_waiting_for_piped_input_holds_up_no_import():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PIPED], text=True, **pipes) as process:
        assert process.stdout.readline().startswith("Loaded.")
        process.communicate("\n")
    assert process.returncode == 0


@only_on_windows
def test_the_computer_stays_awake_while_a_rig_is_open():
    def is_kept_awake():
        state = ctypes.windll.kernel32.SetThreadExecutionState(ctypes.c_uint(ES_CONTINUOUS))
        ctypes.windll.kernel32.SetThreadExecutionState(state)
        return bool(state & ES_SYSTEM_REQUIRED)

    ctypes.windll.kernel32.SetThreadExecutionState(ctypes.c_uint(ES_CONTINUOUS))
    with emulate(rig_with(FIRMWARE)) as emulation, opened(emulation.rig_file):
        assert is_kept_awake()
    assert not is_kept_awake()


@only_on_windows
def test_modbus_tcp_leaves_the_signals_alone():
    pytest.importorskip("pymodbus")
    with emulate(rig_with(STACKS["Modbus TCP"])) as emulation, opened(emulation.rig_file):
        pass
    assert signal.set_wakeup_fd(-1) == -1


def test_the_rigs_clock_is_finer_than_the_16_ms_of_windows(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        clock = Clock(1000)
        time.sleep(0.002)
        assert clock.ticks() > 0


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\nas\lab\50% #1\j.sqlite"), "file:////nas/lab/50%25%20%231/j.sqlite"),
        (PureWindowsPath(r"C:\runs\j.sqlite"), "file:///C:/runs/j.sqlite"),
        (PurePosixPath("/runs/why?/j.sqlite"), "file:///runs/why%3F/j.sqlite"),
    ],
)
def test_a_journals_uri_names_no_host(path, uri):
    assert read_only_uri(path) == f"{uri}?mode=ro"
