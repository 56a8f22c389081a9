"""Serial ports, with pyserial's errors as it words them on each system."""

import errno
from contextlib import closing
from unittest.mock import Mock

import pytest
import serial

from enose.rig import RigError
from enose.rig.drivers.holding import hold
from enose.rig.drivers.port import LinkDown, Port


def on_windows(error):
    return serial.SerialException(f"could not open port 'COM3': {error!r}")


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (on_windows(FileNotFoundError(2, "The system cannot find the file specified.")), "not there"),
        (on_windows(PermissionError(13, "Access is denied.")), "another program has it open"),
        (serial.SerialException(errno.EAGAIN, "Could not exclusively lock port"), "another program"),
        (serial.SerialException(errno.EACCES, "could not open port"), "dialout"),
    ],
)
def test_a_port_that_cannot_be_opened_says_why(monkeypatch, error, cause):
    monkeypatch.setattr(serial, "serial_for_url", Mock(side_effect=error))
    with pytest.raises(LinkDown, match=cause):
        Port("COM3", 9600).open()


def test_a_windows_port_holds_a_minute_of_bytes_and_may_be_closed_during_a_read(monkeypatch):
    line = Mock(read=Mock(side_effect=AttributeError("'NoneType' object has no attribute 'hEvent'")))
    monkeypatch.setattr(serial, "serial_for_url", Mock(return_value=line))
    with closing(Port("COM3", 115_200)) as port:
        port.open()
        assert line.set_buffer_size.call_args.args[0] > 60 * 11_520
        with pytest.raises(LinkDown, match="has gone"):
            port.read()


@pytest.mark.parametrize(
    ("one", "other"), [("com250", r"\\.\COM250"), ("tcp://localhost", "tcp://127.0.0.1:502")]
)
def test_two_spellings_of_a_port_are_one_lock(one, other):
    with hold([one]), pytest.raises(RigError, match="in use"):
        hold([other])
