"""Calling devices in threads, so that one which hangs holds up neither the run nor the others."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import TypeVar

from enose.rig.errors import RigError

ResultT = TypeVar("ResultT")


def call_all(jobs: Mapping[str, Callable[[], object]], timeout_s: float) -> dict[str, str]:
    """Run each job in a thread of its own, and say what went wrong in those that failed or hung."""
    outcomes: dict[str, str | None] = dict.fromkeys(jobs, f"no answer in {timeout_s:g} s")

    def run(name: str) -> None:
        try:
            jobs[name]()
            outcomes[name] = None
        except Exception as error:
            outcomes[name] = cause_of(error)

    threads = [threading.Thread(target=run, args=(name,), daemon=True) for name in jobs]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + timeout_s
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return {name: outcome for name, outcome in outcomes.items() if outcome is not None}


class Attendant:
    """Makes the calls to one device, one at a time and in a thread, so that a call that hangs can be left.

    A call that Ctrl-C has cut short still ends before the next begins, so none can undo the safe state.
    """

    def __init__(self) -> None:
        self._last: threading.Thread | None = None

    def call(self, action: Callable[[], ResultT], timeout_s: float) -> ResultT:
        outcome: Future[ResultT] = Future()
        before = self._last

        def run() -> None:
            if before is not None and before.ident is not None:
                before.join()
            try:
                outcome.set_result(action())
            except Exception as error:
                outcome.set_exception(error)

        self._last = thread = threading.Thread(target=run, daemon=True)
        thread.start()
        deadline_s = time.monotonic() + timeout_s
        while not wait([outcome], 0.1).done:  # Windows delivers Ctrl-C only between waits
            if time.monotonic() > deadline_s:
                raise RigError(f"no answer in {timeout_s:g} s")
        return outcome.result()


def cause_of(error: Exception) -> str:
    """A user's driver may raise anything."""
    return str(error) if isinstance(error, RigError) else f"{type(error).__name__}: {error}"


def listed(causes: Mapping[str, str]) -> str:
    return "".join(f"\n  {name}: {cause}" for name, cause in causes.items())
