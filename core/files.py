"""Writing files whole or not at all."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pydantic_core

from enose.core.errors import InputError

RELEASE_WAITS_S = (0.01, 0.03, 0.1, 0.3, 0.5, 1.0)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mark = uuid.uuid4().hex[:8]
    scratch = path.with_name(f".{mark}.{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        try:
            once_released(lambda: scratch.replace(path))
        except PermissionError as error:
            kept = scratch.replace(path.with_stem(f"{path.stem}-{mark}"))
            raise InputError(
                f"{path} cannot be replaced, as another program has it open or it is read-only. "
                f"The new file is {kept}."
            ) from error
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):  # a failed write names no file
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def once_released(action: Callable[[], object]) -> None:
    """Windows cannot replace or remove an open file, and a virus scanner opens each new one for a moment."""
    for wait_s in RELEASE_WAITS_S:
        try:
            action()
            return
        except PermissionError:
            time.sleep(wait_s)
    action()


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Call before the work starts, so that nothing of the user's is replaced unasked."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or pass --overwrite to replace it.")


def refuse_without_room(folder: Path, needed_bytes: int) -> None:
    if needed_bytes > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"The recording needs up to {needed_bytes / 1e9:,.1f} GB, and {folder} has {free / 1e9:,.1f} GB "
            "free. Choose another --out, or fewer cycles."
        )


def json_text(value: Any) -> str:
    """Strict JSON, with null for NaN. Takes dataclasses, schemas, paths and numpy values too."""
    return pydantic_core.to_json(
        value, indent=2, inf_nan_mode="null", fallback=lambda item: item.tolist()
    ).decode()
