"""Settings for a process that is ours alone: a command, or a sweep's worker."""

import atexit
import gc
import signal

OBJECTS_BETWEEN_COLLECTIONS = 10_000


def collect_less_often() -> None:
    """Walking the libraries' objects, as they load and again at exit, takes a sixth of a short command."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def prepare_worker() -> None:
    """Ctrl-C reaches every process of a terminal, and the one that started the workers should answer it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_less_often()
