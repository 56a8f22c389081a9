"""What the paths of files say about their samples."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from enose.core.errors import InputError

FILE_NAMES = "the file names"
Evident = dict[str, tuple[list[str], str]]

_DATE = r"\d{4}[-_.]?\d\d[-_.]?\d\d(?:[T_ -]?\d\d[-_.:]?\d\d(?:[-_.:]?\d\d)?)?"
_SERIAL = re.compile(rf"(?:{_DATE}[\W_]+)?(.*?\w.*?)(?:([\W_]*)({_DATE}|\d+)\)?|\.[0-9a-f]{{8,}})")
_SAYS_NOTHING = re.compile(
    r"(data|log|run|file|sample|test|trial|putty|serial\w*|capture|output|[\W\d_])*", re.I
)


def without_serials(names: list[str]) -> list[str]:
    """Acetone1 and Acetone2 are Acetone, and so is Acetone_3 on its own; CO2 stays."""
    matches = {name: _SERIAL.fullmatch(name) for name in names}
    stems = Counter(match[1] for match in matches.values() if match)
    return [
        match[1] if (match := matches[name]) and (stems[match[1]] > 1 or match[2] != "") else name
        for name in names
    ]


def stem_of(path: Path) -> str:
    """A last part such as the `cuminoil` of 2.6.25.cuminoil is no suffix."""
    is_suffix = len(path.suffix) <= 6 or path.suffix.lower() == ".bmerawdata"
    return path.stem if is_suffix else path.name


def folder_names(paths: list[Path]) -> list[str]:
    """Where each file has a folder to itself, the folder's number counts replicates."""
    folders = [path.parent.name for path in paths]
    return without_serials(folders) if len({path.parent for path in paths}) == len(paths) else folders


def file_names(paths: list[Path]) -> list[str]:
    return without_serials([stem_of(path) for path in paths])


def evident_names(paths: list[Path]) -> Evident:
    """Labels and domains for several files, each with where it was found."""
    folders, files = folder_names(paths), file_names(paths)
    in_folder = defaultdict(set)
    for path, name in zip(paths, files, strict=True):
        in_folder[path.parent].add(name)
    shared = Counter(name for names in in_folder.values() for name in names)
    files_tell = len(shared) > 1 and not all(map(_SAYS_NOTHING.fullmatch, shared))
    recur = min(map(len, in_folder.values())) > 1 and 2 * sum(count > 1 for count in shared.values()) > len(
        shared
    )
    above = [path.parent.parent.name for path in paths]
    if files_tell and (recur or len(set(folders)) == 1):
        found = {
            "label": (files, FILE_NAMES),
            "domain": ([p.parent.name for p in paths], "the folder names"),
        }
    else:
        found = {"label": (folders, "the folder names"), "domain": (above, "the folders above those")}
    if len({len(path.parts) for path in paths}) > 1:
        del found["domain"]
    if len(set(folders)) == 1 and len(set(above)) > 1:
        return found
    return {role: names for role, names in found.items() if len(set(names[0])) > 1}


def pattern_fields(pattern: str, paths: list[Path]) -> dict[str, list[str]]:
    """`{name}` takes as little as it can within one folder or file name; `*` skips the same way."""
    pieces = re.split(r"(\{\w+\}|\*)", pattern.replace("\\", "/"))
    body = "".join(
        "[^/]*?" if piece == "*" else f"(?P<{piece[1:-1]}>[^/]+?)" if index % 2 else re.escape(piece)
        for index, piece in enumerate(pieces)
    )
    # With nothing between two parts, as in {label}{replicate}, the second is the number at the end.
    body = re.sub(r"(?<=\+\?\))(\(\?P<\w+>)\[\^/\]\+\?\)", r"\1\\d+)", body)
    search = re.compile(rf"(?:^|/){body}$", re.IGNORECASE).search
    fields: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        ends = (path.with_name(stem_of(path)), path, path.parent)
        if not (match := next(filter(None, (search(end.as_posix()) for end in ends)), None)):
            raise InputError(f"{path} does not fit the pattern '{pattern}'.")
        for name, text in match.groupdict().items():
            fields[name].append(text)
    return fields
