"""The journal's tables, and opening one to read it. docs/journal.md describes the format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Any, Literal
from urllib.parse import quote

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from enose.core.arrays import Floats
from enose.core.errors import InputError
from enose.core.files import once_released
from enose.rig.interface import RigInfo
from enose.rig.protocol import Protocol

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"NOSE")
FILE_NAME = "journal.sqlite"
ENVELOPE_WIDTHS_S = (5, 240)
ARRAY_TYPES = {"values": "<f4", "route": "i1", "time_error_s": "<f8", "truth": "<f4", "fault": "<u4"}
"""The arrays of `Frames`, in the order of their columns in `blocks`."""

EntryKind = Literal["opened", "settings", "wait", "cycle_started", "cycle_finished", "event", "closed"]

TABLES = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE header (json TEXT NOT NULL);
CREATE TABLE entries (
    seq INTEGER PRIMARY KEY, wall_s REAL, monotonic_s REAL, at_s REAL, tick INTEGER, kind TEXT, json TEXT
);
CREATE INDEX entries_by_kind ON entries (kind);
CREATE TABLE blocks (
    seq INTEGER PRIMARY KEY, wall_s REAL, monotonic_s REAL, at_s REAL, first_tick INTEGER, host_s REAL,
    frames INTEGER, step INTEGER, signal BLOB, route BLOB, time_error_s BLOB, truth BLOB, fault BLOB
);
CREATE INDEX blocks_by_time ON blocks (at_s);
CREATE TABLE envelopes (
    width_s INTEGER, at_s REAL, low BLOB, high BLOB, PRIMARY KEY (width_s, at_s)
) WITHOUT ROWID;
"""


@dataclass(frozen=True)
class Header:
    __pydantic_config__ = ConfigDict(ser_json_inf_nan="strings")

    name: str
    info: RigInfo
    protocol: Protocol
    seed: int
    planned_cycles: int
    identity: dict[str, str]
    """Digests, by name, of what must be unchanged for the run to be resumed."""
    attrs: dict[str, str]
    """For the Recording."""


HEADER = TypeAdapter(Header)


def journal_at(path: Path) -> Path | None:
    """The journal that `path` is, or that it holds if it is a folder."""
    candidate = path / FILE_NAME if path.is_dir() else path
    return candidate if candidate.suffix == ".sqlite" and candidate.is_file() else None


def remove_journal(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        once_released(partial(path.with_name(path.name + suffix).unlink, missing_ok=True))


def read_only_uri(path: PurePath) -> str:
    """`as_uri` makes a Windows share's server the URI's host, which SQLite refuses."""
    absolute = path.as_posix() if path.as_posix().startswith("/") else f"/{path.as_posix()}"
    return f"file://{quote(absolute, safe='/:', errors='surrogateescape')}?mode=ro"


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only view of one moment, while a run may go on writing."""
    try:
        with closing(sqlite3.connect(read_only_uri(path.resolve()), uri=True)) as connection:
            connection.execute("BEGIN")
            if first_value(connection, "PRAGMA application_id") != APPLICATION_ID:
                raise InputError(f"{path} is not a journal of enose-bench.")
            if (version := first_value(connection, "PRAGMA user_version")) > FORMAT_VERSION:
                raise InputError(
                    f"{path} is a journal of format version {version}; this enose-bench reads up to "
                    f"version {FORMAT_VERSION}. Upgrade enose-bench."
                )
            yield connection
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read as a journal: {error}.") from error


def first_value(connection: sqlite3.Connection, query: str, *parameters: object) -> Any:
    row = connection.execute(query, parameters).fetchone()
    return None if row is None else row[0]


def read_header(connection: sqlite3.Connection) -> Header:
    return HEADER.validate_json(first_value(connection, "SELECT json FROM header"))


def signal_rows(blob: bytes, channels: int) -> Floats:
    return np.frombuffer(blob, ARRAY_TYPES["values"]).reshape(-1, channels)


@dataclass(frozen=True)
class Moment:
    seq: int
    wall_s: float
    at_s: float


def last_moment(connection: sqlite3.Connection, rate_hz: float) -> Moment:
    """When the last thing was written. Entries and blocks share one sequence."""
    query = """
        SELECT * FROM (SELECT seq, wall_s, at_s FROM entries ORDER BY seq DESC LIMIT 1) UNION ALL
        SELECT * FROM (SELECT seq, wall_s, at_s + frames / ? FROM blocks ORDER BY seq DESC LIMIT 1)
        ORDER BY seq DESC
    """
    return Moment(*connection.execute(query, [float(rate_hz)]).fetchone() or (0, 0.0, 0.0))
