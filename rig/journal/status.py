"""Where a run stands, from the last entries of its journal."""

import json
import math
import sqlite3
import time
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from enose.rig.events import changes_to_count
from enose.rig.journal.format import Header, first_value, last_moment
from enose.rig.journal.reader import EVENT, started_cycle

SILENCE_S = 10.0
MAX_EVENTS = 50


@dataclass(frozen=True)
class Notice:
    kind: str
    text: str
    wall_s: float


@dataclass(frozen=True)
class Status:
    state: Literal["running", "silent", "stopped", "finished"]
    """A run that was killed is silent."""
    error: str
    """Why it stopped."""
    phase: str
    """The step or wait that is under way."""
    phase_left_s: float | None
    sample: str
    """What is being measured."""
    finished_cycles: int
    total_cycles: int
    measuring_left_s: float
    """The cycles still to come, without the waits between them."""
    elapsed_s: float
    silent_s: float
    alarms: int
    events: list[Notice]
    """The latest, newest first."""
    last_alarm: Notice | None
    prompt: Notice | None
    """The latest, unless a cycle has begun since."""


class _Entry(NamedTuple):
    seq: int
    at_s: float
    json: str

    @property
    def detail(self) -> Any:
        return json.loads(self.json)


def read_status(connection: sqlite3.Connection, header: Header) -> Status:
    now = last_moment(connection, header.info.rate_hz)
    opened, closed, started, finished, wait, settings = (
        _last(connection, kind)
        for kind in ("opened", "closed", "cycle_started", "cycle_finished", "wait", "settings")
    )
    silent_s = max(0.0, time.time() - now.wall_s) if now.seq else 0.0
    phase, sample, ends_s, error = "", "", math.inf, ""
    state: Literal["running", "silent", "stopped", "finished"] = "running"
    if closed.seq > opened.seq:
        error = closed.detail["error"] or ""
        state = "stopped" if error else "finished"
    elif silent_s > SILENCE_S + 2 / header.info.rate_hz:
        state = "silent"
    elif wait.seq > max(opened.seq, started.seq):
        phase, ends_s = wait.detail["name"], wait.at_s + (wait.detail["duration_s"] or math.inf)
    elif settings.seq > started.seq > max(opened.seq, finished.seq) and "name" in settings.detail:
        phase, ends_s = settings.detail["name"], settings.at_s + settings.detail["duration_s"]
        sample = started_cycle(started.json).sample.name
    done = finished.detail["index"] + 1 if finished.seq else 0
    total = _total_cycles(connection, header, started)
    events = "FROM entries WHERE kind = 'event'"
    alarms = f"{events} AND json_extract(json, '$.kind') = 'alarm'"
    prompts = f"{events} AND seq > {max(opened.seq, started.seq)} AND json_extract(json, '$.kind') = 'prompt'"
    return Status(
        state=state,
        error=error,
        phase=phase,
        phase_left_s=max(0.0, ends_s - now.at_s) if math.isfinite(ends_s) else None,
        sample=sample,
        finished_cycles=done,
        total_cycles=total,
        measuring_left_s=(total - done) * header.protocol.cycle_s,
        elapsed_s=now.at_s,
        silent_s=silent_s,
        alarms=first_value(connection, f"SELECT count(*) {alarms}"),
        events=_notices(connection, events, MAX_EVENTS),
        last_alarm=next(iter(_notices(connection, alarms, 1)), None),
        prompt=next(iter(_notices(connection, prompts, 1)), None) if state == "running" else None,
    )


def _last(connection: sqlite3.Connection, kind: str) -> _Entry:
    query = "SELECT seq, at_s, json FROM entries WHERE kind = ? ORDER BY seq DESC LIMIT 1"
    return _Entry(*connection.execute(query, [kind]).fetchone() or (0, 0.0, ""))


def _total_cycles(connection: sqlite3.Connection, header: Header, started: _Entry) -> int:
    """As it stood when the last cycle began, with the operator's changes since."""
    total = header.planned_cycles
    if started.seq:
        cycle = started_cycle(started.json)
        total = cycle.index + 1 + cycle.still_to_come
    since = connection.execute("SELECT json FROM entries WHERE kind = 'event' AND seq > ?", [started.seq])
    return total + changes_to_count(EVENT.validate_json(text) for (text,) in since)


def _notices(connection: sqlite3.Connection, source: str, count: int) -> list[Notice]:
    rows = connection.execute(f"SELECT json, wall_s {source} ORDER BY seq DESC LIMIT ?", [count])
    events = [(EVENT.validate_json(text), wall_s) for text, wall_s in rows]
    return [Notice(event.kind, event.text, wall_s) for event, wall_s in events]
