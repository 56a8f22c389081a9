"""Which reader takes which file, and which files of a folder are read."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import xarray as xr

from enose.core.errors import InputError
from enose.core.limits import MAX_LOG_BYTES, MAX_LOG_FILES
from enose.core.readers.account import Account, NoReadings
from enose.core.readers.bme688 import read_bme688
from enose.core.readers.log import Log, Source
from enose.core.readers.npz import read_npz
from enose.core.readers.recipe import Recipe
from enose.core.readers.tdms import read_tdms
from enose.core.readers.text import refuse_large
from enose.core.readers.text_logs import read_lines, read_text
from enose.core.readers.workbook import WORKBOOK_SUFFIXES, as_tabbed_text, worksheets
from enose.core.wording import by_number


def _read_workbook(source: Source) -> list[Log]:
    sheets = {title: rows for title, rows in worksheets(source).items() if any(rows)}
    logs = []
    for title, rows in sheets.items():
        sheet = source.within(title) if len(sheets) > 1 else source
        try:
            logs.append(read_lines(sheet, as_tabbed_text(rows), "\t" if max(map(len, rows)) > 1 else None))
        except NoReadings:
            sheet.leave_out("files", "a sheet with no readings")
    if not logs:
        raise NoReadings(f"{source.name} has no rows of readings.")
    return logs


# A reader returns logs, or a recording if the file already has cycles. Any other suffix is read as text.
READERS: dict[str, Callable[[Source], list[Log] | xr.Dataset]] = {
    ".npz": read_npz,
    ".tdms": read_tdms,
    ".bmerawdata": read_bme688,
    **dict.fromkeys(WORKBOOK_SUFFIXES, _read_workbook),
}
_ADVICE = {
    ".nc": "it is a recording already. `enose run SCENARIO --data` takes several.",
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], "save it as .xlsx or CSV."),
    **dict.fromkeys([".zip", ".gz", ".7z", ".rar", ".tar", ".xz", ".bz2"], "unpack it first."),
    **dict.fromkeys([".mat", ".npy", ".pkl", ".h5", ".parquet"], "save its arrays as .npz or CSV."),
}
_NOT_A_LOG = re.compile(
    r"(readme|licen[cs]e|copying|notes?|thumbs|desktop)(\.\w+)?|~\$.*|.*\.(md|rst|pdf|docx?|pptx?|html?|toml"
    r"|ya?ml|ini|png|jpe?g|gif|bmp|tiff?|svg|mp4|avi|py|pyc|ipynb|m|r|ino|c|cpp|h|vi|exe|dll|tdms_index"
    r"|bmelabelinfo|bmeconfig)",
    re.IGNORECASE,
)


def read_file(source: Source) -> list[Log] | xr.Dataset:
    if advice := _ADVICE.get(suffix := source.path.suffix.lower()):
        raise source.error(advice)
    return READERS.get(suffix, read_text)(source)


def find_sources(paths: Sequence[Path], recipe: Recipe, account: Account) -> list[Source]:
    """Folders are read with all below them, in the order of their numbers: 2 before 10."""
    files: dict[Path, None] = {}
    for path in _expanded(paths):
        for file in _files_below(path, account) if path.is_dir() else [path]:
            if recipe.sheet is None or file.name != recipe.sheet.name or file.resolve() != recipe.sheet:
                refuse_large(file, MAX_LOG_BYTES, "a log")
                files[Path(os.path.abspath(file))] = None  # noqa: PTH100 - links keep their own names
            _refuse_too_many(len(files))
    if not files:
        raise InputError(f"There are no logs in {', '.join(map(str, paths)) or 'an empty list of files'}.")
    on_one_drive = len({file.anchor for file in files}) == 1
    depth = len(Path(os.path.commonpath([file.parent for file in files])).parts) if on_one_drive else 0
    return [Source(file, "/".join(file.parts[depth:]), recipe, account) for file in files]


def _refuse_too_many(files: int) -> None:
    if files > MAX_LOG_FILES:
        raise InputError(f"There are more than {MAX_LOG_FILES:,} files, the limit for one import.")


def _expanded(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        # The shells of Windows leave wildcards to the program.
        found = [path] if path.exists() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        if not found:
            raise InputError(f"{path}: no such file or folder.")
        yield from sorted(found, key=lambda match: by_number(str(match)))


def _files_below(folder: Path, account: Account) -> Iterator[Path]:
    shown, logs = {}, 0
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = sorted((name for name in folders if not name.startswith((".", "__"))), key=by_number)
        shown[parent] = [name for name in names if not name.startswith(".")]
        # Counted by name first, which is many times quicker than looking at each file.
        logs += sum(not _NOT_A_LOG.fullmatch(name) for name in shown[parent])
        _refuse_too_many(logs)
    for parent, names in shown.items():
        for name in sorted(names, key=by_number):
            path = Path(parent, name)
            if _NOT_A_LOG.fullmatch(name) or not path.is_file():
                account.leave_out("files", "not a log", name)
            elif path.suffix.lower() in _ADVICE:
                account.leave_out("files", "a format that is not read", name)
            else:
                yield path


def _raise(error: OSError) -> None:
    raise error
