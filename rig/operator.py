"""The person at the rig: what they are told and asked, and the lines that they type."""

import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from enose.core.wording import printable
from enose.rig.errors import RigError
from enose.rig.events import Event
from enose.rig.observer import Observer
from enose.rig.windows import own_stdin

POLL_S = 0.2  # on Windows, Ctrl-C cannot interrupt an endless wait
MAX_LINES_AHEAD = 1_000


def say_on_stderr(message: str) -> None:
    with suppress(OSError):  # a closed terminal must not end a campaign
        print(printable(message), file=sys.stderr, flush=True)


class Operator:
    """Takes lines through `enter`, from any thread. An empty line is the Enter key, and answers a prompt."""

    def __init__(self, say: Callable[[str], None] = say_on_stderr) -> None:
        self._say = say
        self.while_asking: Callable[[], None] = lambda: None
        """Set by the loop, to act on commands that are typed at a prompt."""
        self._lines: deque[str] = deque()
        self._changed = threading.Condition()
        self._has_left = False

    def say(self, message: str) -> None:
        self.show(partial(self._say, message))

    def show(self, printing: Callable[[], None]) -> None:
        """All printing during a run goes through here."""
        printing()

    @contextmanager
    def attending(self) -> Iterator[None]:
        """Held by the loop for the length of a run."""
        yield

    def enter(self, line: str) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._lines) < MAX_LINES_AHEAD)
            self._lines.append(line.strip())
            self._changed.notify_all()

    def leave(self) -> None:
        """No more lines will come, so a prompt is an error rather than a wait for ever."""
        self._has_left = True

    def commands(self) -> Iterator[str]:
        """The lines so far, up to the next Enter."""
        while self._lines and self._lines[0]:
            yield self._take()

    def ask(self, message: str, meanwhile: Callable[[], None] | None = None) -> None:
        """Return when they press Enter. Until then `meanwhile` is called over and over."""
        self.say(f"{message} Then press Enter.")
        while True:
            self.while_asking()
            with self._changed:
                if self._lines or self._changed.wait(POLL_S):
                    if self._lines and not self._lines[0]:
                        self._take()
                        return
                elif self._has_left:
                    raise RigError(f"Nobody can answer the prompt '{message}', as standard input is closed.")
            if meanwhile:
                meanwhile()

    def _take(self) -> str:
        with self._changed:
            self._changed.notify_all()
            return self._lines.popleft()


class Announcer(Observer):
    """Tells the operator of each event."""

    def __init__(self, operator: Operator) -> None:
        self._say = operator.say

    def event_logged(self, event: Event) -> None:
        self._say(
            f"{event.kind.capitalize()}: {event.text}" if event.kind in ("alarm", "note") else event.text
        )


class ConsoleOperator(Operator):
    """One who reads a console. That can freeze (Ctrl-S, a click on Windows), so a thread prints for a run."""

    _printer: ThreadPoolExecutor | None = None

    def show(self, printing: Callable[[], None]) -> None:
        if printer := self._printer:
            printer.submit(printing)
        else:
            printing()

    @contextmanager
    def attending(self) -> Iterator[None]:
        with ThreadPoolExecutor(1, "console") as self._printer:
            try:
                yield
            finally:
                self._printer = None


class PromptedOperator(ConsoleOperator):
    """One who is reached through a function that returns when the thing is done."""

    def __init__(self, prompt: Callable[[str], None], say: Callable[[str], None] = say_on_stderr) -> None:
        super().__init__(say)
        self._prompt = prompt

    def ask(self, message: str, meanwhile: Callable[[], None] | None = None) -> None:
        if printer := self._printer:  # what was said earlier comes first
            printer.submit(lambda: None).result()
        self._prompt(message)


class TerminalOperator(ConsoleOperator):
    """One who types on standard input."""

    def __init__(self, say: Callable[[str], None] = say_on_stderr) -> None:
        super().__init__(say)
        self._is_asking = False
        try:
            typed = own_stdin()
        except (AttributeError, OSError, ValueError):
            self.leave()
        else:
            threading.Thread(target=self._listen, args=(typed, typed.isatty()), daemon=True).start()

    def ask(self, message: str, meanwhile: Callable[[], None] | None = None) -> None:
        self._is_asking = True
        try:
            super().ask(message, meanwhile)
        finally:
            self._is_asking = False

    def _listen(self, typed: Iterable[str], is_keyboard: bool) -> None:
        if sys.platform != "win32":  # or reading would freeze a background job, with its valves open
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTIN])
        with suppress(OSError):
            for line in typed:
                # A stray Enter must not answer a prompt that nobody has seen. A script's may run ahead.
                if line.strip() or not is_keyboard or (self._is_asking and "" not in self._lines):
                    self.enter(line)
        self.leave()
