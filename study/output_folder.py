"""Where a run's files go. An earlier run's are never replaced unasked."""

import itertools
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from enose.core.errors import InputError
from enose.core.files import once_released
from enose.rig.journal.format import FILE_NAME

RUNS = Path("runs")
JOURNAL = FILE_NAME
SENSORS = "calibrated.toml"
RECORDING, RESULTS, REPORT, JUNIT, FIGURES = (
    "recording.nc",
    "results.json",
    "report.html",
    "junit.xml",
    "figures",
)
RUN_FILES = (RECORDING, RESULTS, REPORT, JUNIT, FIGURES, JOURNAL, SENSORS)
LOCK = ".lock"


def claim_folder(name: str, out: Path | None, overwrite: bool, files: Sequence[str] = RUN_FILES) -> Path:
    """Create the folder now, so that one which cannot be written to is found before the work, not after.

    Without `out` it is runs/NAME, or else the first of runs/NAME-2, runs/NAME-3... that holds nothing.
    """
    if out is None:
        out = next(folder for folder in _numbered(name) if overwrite or _is_empty(folder))
    if not overwrite and (taken := [file for file in files if (out / file).exists()]):
        resume = "--resume to carry it on or " if JOURNAL in taken else ""
        raise InputError(
            f"{out} holds an earlier run ({', '.join(taken)}). Choose another --out, or pass {resume}"
            "--overwrite to replace it."
        )
    out.mkdir(parents=True, exist_ok=True)
    (probe := out / f".{uuid.uuid4().hex}").touch()  # on Windows, tempfile tries for ever if it is denied
    once_released(probe.unlink)
    return out


@contextmanager
def held_folder(name: str, out: Path | None, overwrite: bool, resume: bool = False) -> Iterator[Path]:
    """As `claim_folder`, and no other run can have it meanwhile. To resume is to take it with its journal."""
    if out is None and resume:
        out = latest_with(JOURNAL, name)
    candidates = [out] if out else (folder for folder in _numbered(name) if overwrite or _is_empty(folder))
    with ExitStack() as held:
        for folder in candidates:
            folder.mkdir(parents=True, exist_ok=True)
            try:
                held.enter_context(FileLock(folder / LOCK, timeout=0))
                break
            except Timeout:
                if out:
                    raise InputError(f"Another run is writing to {out}. Choose another --out.") from None
        for unfinished in folder.glob(f".????????.{RECORDING}"):  # of a killed run: hidden, and often huge
            unfinished.unlink()
        yield claim_folder(name, folder, overwrite or (resume and (folder / JOURNAL).exists()))


def _numbered(name: str) -> Iterator[Path]:
    return (RUNS / (name if number == 1 else f"{name}-{number}") for number in itertools.count(1))


def _is_empty(folder: Path) -> bool:
    return not folder.exists() or all(file.name == LOCK for file in folder.iterdir())


def latest_with(file: str, name: str) -> Path:
    """The folder in runs/ from which to resume."""
    own = re.compile(rf"{re.escape(name)}(-\d+)?")
    kept = [path for path in RUNS.glob(f"*/{file}") if own.fullmatch(path.parent.name)]
    if not kept:
        raise InputError(f"There is no run of '{name}' to resume in {RUNS}/. Name its folder with --out.")
    return max(kept, key=lambda path: path.stat().st_mtime).parent


def clear_conclusions(folder: Path) -> None:
    """So that no verdict on an earlier recording is left beside a new one."""
    for name in (RESULTS, REPORT, JUNIT, SENSORS):
        (folder / name).unlink(missing_ok=True)
    for figure in (folder / FIGURES).glob("[0-9][0-9]-*"):
        figure.unlink()
