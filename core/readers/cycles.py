"""One log's cycles, each with what its rows say about it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from enose.core.arrays import Floats, Ints
from enose.core.features.phases import EXPOSURE_NAME
from enose.core.lines import parse_cell
from enose.core.readers.cutting import Spans, coded, cut_cycles, held
from enose.core.readers.frames import Frames
from enose.core.readers.headings import is_level
from enose.core.readers.markers import marked_phases
from enose.core.readers.timing import PAUSE_PERIODS
from enose.core.recording import RESERVED_NAMES

_OWN_COLUMNS = RESERVED_NAMES | {"file", "length", "started_at", "run", "skipped_s"}


@dataclass(frozen=True)
class Cycle:
    frames: Frames
    values: Floats
    seconds: Floats
    """From the cycle's first row."""
    period_s: float
    phases: Ints | None
    phase_names: list[str]
    columns: dict[str, Any]
    cut: str

    def from_frame(self, first: int) -> "Cycle":
        skipped_s = float(self.seconds[first])
        return replace(
            self,
            values=self.values[first:],
            seconds=self.seconds[first:] - skipped_s,
            phases=None if self.phases is None else self.phases[first:],
            columns=self.columns
            | {"started_at": self.columns["started_at"] + skipped_s, "skipped_s": skipped_s},
        )

    def exposed(self) -> Ints:
        """The frames in a phase that is named like an exposure."""
        codes = [code for code, name in enumerate(self.phase_names) if EXPOSURE_NAME.search(name)]
        return np.empty(0, int) if self.phases is None else np.flatnonzero(np.isin(self.phases, codes))


def cycles_of(frames: Frames) -> list[Cycle]:
    if frames.source.recipe.phase_markers:
        frames = replace(frames, tags=frames.tags | {"phase": marked_phases(frames)})
    spans, way = cut_cycles(frames)
    phases, phase_names = held(frames.tags["phase"]) if "phase" in frames.tags else (None, [])
    tags = {
        f"logged {name}" if name in _OWN_COLUMNS else name: (
            held if name == "label" and way == "label" else coded
        )(values)
        for name, values in frames.tags.items()
        if name != "phase"
    }
    label_names = {"label", (frames.source.recipe.label or "").casefold()}
    zeros = {
        name: [code for code, text in enumerate(texts) if (parse_cell(text) or [1])[0] == 0]
        for name, (_, texts) in tags.items()
        if is_level(name)
    }
    clock, cycles = frames.clock, []
    for start, stop in spans:
        columns = {
            "file": frames.source.name,
            "started_at": np.nan if frames.dated_s is None else frames.dated_s[start],
        }
        seconds = clock.seconds[start:stop] - clock.seconds[start]
        own_phases = None if phases is None else phases[start:stop]
        cycle = Cycle(
            frames, frames.values[start:stop], seconds, clock.period_s, own_phases, phase_names, columns, way
        )
        exposed = cycle.exposed()
        for name, (codes, texts) in tags.items():
            own = telling = codes[start:stop]
            if name in zeros:
                telling = _other_than(zeros[name], own)
            elif name.casefold() in label_names and len(spans) > 1:
                telling = _other_than([own[0]], own)
            columns[name] = _commonest(own[exposed], texts) or _commonest(telling, texts)
            if not exposed.size and name != "cycle" and ((own >= 0) & (own != own.max())).any():
                frames.source.note(
                    f"'{name}' is not a channel; where it varies, a cycle keeps its commonest text."
                )
        cycles.append(cycle)
    if len(spans) > 1 and way != "rows":
        _number_runs(cycles, spans, frames)
    return cycles


def _other_than(idle: list[int], codes: Ints) -> Ints:
    """A cycle that is labelled air, coffee, air is of coffee, and one of 0, 50, 0 ppm is of 50."""
    if codes.size < 2:
        return codes
    others = codes[~np.isin(codes, [-1, *idle])]
    return others if 10 * others.size > codes.size else codes


def _commonest(codes: Ints, texts: list[str]) -> str:
    written = codes[codes >= 0]
    if written.size < 2:
        return texts[written[0]] if written.size else ""
    distinct, counts = np.unique(written, return_counts=True)
    return texts[int(distinct[counts.argmax()])]


def _number_runs(cycles: list[Cycle], spans: Spans, frames: Frames) -> None:
    """Back-to-back cycles of one sample are near copies, so they are counted into runs."""
    seconds, size = frames.clock.seconds, frames.source.recipe.cycles_per_group
    usual_s = float(np.median([seconds[stop - 1] - seconds[start] for start, stop in spans]))
    pause_s = max(usual_s / 2, PAUSE_PERIODS * frames.clock.period_s)
    run, restarts = 0, frames.clock.restarts
    for index, (cycle, (start, _)) in enumerate(zip(cycles, spans, strict=True)):
        if size:
            run += index % size == 0
        elif index == 0 or cycle.columns.get("label") != cycles[index - 1].columns.get("label"):
            run += 1
        else:
            last = spans[index - 1][1] - 1
            went_back = (
                cycle.cut != "restarts" and np.ptp(np.searchsorted(restarts, [last, start], "right")) > 0
            )
            run += bool(went_back or np.diff(seconds[last : start + 1]).max() > pause_s)
        cycle.columns["run"] = f"{frames.source.name} #{run}"
