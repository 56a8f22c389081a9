"""The operator's commands, and what each does to the campaign."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from enose.core.errors import InputError, choices_hint
from enose.core.limits import MAX_DURATION_S
from enose.rig.agenda import Agenda
from enose.rig.feed import Feed
from enose.rig.plan import Sample, sample_from_cells

HELP = """Type a command and press Enter, at any time:
  skip [SPECIMEN]        leave out the next sample, or the one named
  redo [SPECIMEN]        measure the latest sample, or the one named, again
  add SPECIMEN, LABEL    measure one more sample soon; may end with , COLUMN=VALUE
  note TEXT              attach a note to the latest cycle
  ready                  the sample last asked for is only now set out: time its rest from now
  pause [MINUTES]        wait after this cycle, purging
  overnight [HOURS]      wait after this cycle with flow and heaters off, then preheat
  go                     end a preheat, rest, pause or night early
  stop                   stop after this cycle; --resume carries on"""


@dataclass(frozen=True)
class Halt:
    """A wish to hold the campaign once the cycle is over."""

    kind: Literal["pause", "overnight", "stop"]
    duration_s: float = math.inf


class Desk:
    def __init__(self, feed: Feed, agenda: Agenda, say: Callable[[str], None]) -> None:
        self._feed, self._agenda, self._say = feed, agenda, say
        self.measuring: Sample | None = None
        self.halt: Halt | None = None
        self.ends_wait = False
        self.is_waiting = False
        self._commands: dict[str, Callable[[str], None]] = {
            "skip": self._skip,
            "redo": self._redo,
            "add": self._add,
            "note": self._note,
            "ready": self._ready,
            "pause": lambda minutes: self._halt(Halt("pause", _duration_s(minutes, 60, "minutes"))),
            "overnight": lambda hours: self._halt(Halt("overnight", _duration_s(hours, 3600, "hours"))),
            "go": self._go,
            "stop": lambda _: self._halt(Halt("stop")),
            "help": lambda _: say(HELP),
        }

    @property
    def latest_cycle(self) -> int | None:
        """The one under way, or else the last one finished."""
        begun = len(self._agenda.measured) + (self.measuring is not None)
        return begun - 1 if begun else None

    def obey(self, line: str) -> None:
        """A mistyped line gets an answer and changes nothing."""
        word, *argument = line.split(maxsplit=1)
        try:
            if word.lower() not in self._commands:
                raise InputError(f"There is no command '{word}'. {choices_hint(word, self._commands)}")
            self._commands[word.lower()]("".join(argument))
        except InputError as error:
            self._say(str(error))

    def _skip(self, specimen: str) -> None:
        _, sample = _named(specimen, enumerate(self._agenda.waiting()), "is waiting")
        self._agenda.remove(sample)
        self._feed.log("skip", f"{sample.name} is skipped.", self.latest_cycle, sample)

    def _redo(self, specimen: str) -> None:
        begun = [*self._agenda.measured, *([self.measuring] if self.measuring else [])]
        cycle, sample = _named(specimen, reversed(list(enumerate(begun))), "has been measured")
        if sample in self._agenda.waiting():
            raise InputError(f"{sample.name} is already waiting to be measured again.")
        self._agenda.insert(sample)
        text = f"{sample.name} will be measured again. Cycle {cycle + 1} is kept, but not scored."
        self._feed.log("redo", text, cycle, sample)

    def _add(self, description: str) -> None:
        specimen, label, *pairs = (part.strip() for part in f"{description},".split(","))
        cells = [pair.partition("=") for pair in pairs if pair]
        if not specimen or not label or not all(name.strip() and equals for name, equals, _ in cells):
            raise InputError("Type it like this: add S17, E. coli, animal=R4")
        known = list(chain([self.measuring] if self.measuring else [], self._agenda.measured[::-1]))
        known += self._agenda.waiting()
        if any(specimen.casefold() == sample.specimen.casefold() for sample in known):
            raise InputError(f"The campaign already has a specimen '{specimen}'. To repeat it, type redo.")
        usual = {"domain": known[0].domain} if known else {}
        given = {name: value for name, _, value in cells}
        sample = sample_from_cells({**usual, "specimen": specimen, "label": label, **given})
        self._agenda.insert(sample)
        novelty = "" if any(label == other.label for other in known) else " No other sample has this label."
        self._feed.log("add", f"{sample.name} is added as {label}.{novelty}", self.latest_cycle, sample)

    def _note(self, text: str) -> None:
        if not text:
            raise InputError("Type the note after the word: note lid was loose")
        self._feed.log("note", text, self.latest_cycle)

    def _ready(self, _: str) -> None:
        if (sample := self._agenda.restart_last_rest(self._feed.now_s)) is None:
            raise InputError("No sample is resting.")
        self._feed.log("prompt", f"The rest of {sample.name} is timed from now.")

    def _halt(self, halt: Halt) -> None:
        self.halt = halt
        if self.measuring:
            self._say(f"The cycle of {self.measuring.name} is finished first. Type go to take it back.")

    def _go(self, _: str) -> None:
        if self.measuring and self.halt is None:
            raise InputError("A cycle is under way, and cannot be cut short.")
        if not self.is_waiting and self.halt is None:
            raise InputError("There is no wait to end. To answer a prompt, press Enter alone.")
        self.ends_wait, self.halt = self.halt is None, None


def _named(specimen: str, among: Iterable[tuple[int, Sample]], state: str) -> tuple[int, Sample]:
    """The first with this name, or the very first if no name is given."""
    names = []
    for place, sample in among:
        if specimen.casefold() in ("", sample.specimen.casefold()):
            return place, sample
        names.append(sample.specimen)
    if not specimen:
        raise InputError(f"No sample {state}.")
    raise InputError(f"No specimen '{specimen}' {state}. {choices_hint(specimen, names)}")


def _duration_s(text: str, unit_s: float, unit: str) -> float:
    if not text:
        return math.inf
    try:
        if 0 < (duration_s := float(text) * unit_s) <= MAX_DURATION_S:
            return duration_s
    except ValueError:
        pass
    raise InputError(f"Give a number of {unit}, or none to wait until you press Enter; got '{text}'.")
