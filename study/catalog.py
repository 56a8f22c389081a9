"""Finding and reading scenario and rig files, by path or by the name of one that ships."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import enose.scenarios
from enose.core.errors import InputError, choices_hint
from enose.core.schema import laid_over, read_toml

Kind = Literal["scenario", "rig"]
Reference = str | PathLike[str]

_ROOT = Path(enose.scenarios.__file__).parent
_FOLDERS: dict[Kind, Path] = {"scenario": _ROOT, "rig": _ROOT / "rigs"}
_TELLING_KEYS: dict[Kind, set[str]] = {
    "scenario": {"protocol", "samples", "analyses"},
    "rig": {"channels", "kind", "devices"},
}


def shipped(kind: Kind) -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDERS[kind].glob("*.toml"))}


def shipped_studies() -> list[str]:
    return [name for name, path in shipped("scenario").items() if "study" in read_toml(path)]


def find(kind: Kind, reference: Reference, folder: Path = Path()) -> Path:
    """A bare name means the shipped file, whatever lies in `folder`. Anything else is a path."""
    if found := shipped(kind).get(str(reference)):
        return found
    if (path := folder / reference).suffix.lower() == ".nc" and path.is_file():
        use = "give it with --data" if kind == "scenario" else 'name it in a rig file of kind = "replay"'
        raise InputError(
            f"{path} is a recording, not a {kind} file. To use it, {use}, or fit an `enose twin`."
        )
    if path.is_file():
        return path
    hint = choices_hint(reference, [*shipped(kind), *(file.name for file in sorted(folder.glob("*.toml")))])
    raise InputError(f"There is no {kind} file '{path}', and no {kind} of that name ships. {hint}")


def read_extended(kind: Kind, path: Path, visited: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A file's tables laid over those of the file that its `extends` key names. Lists are replaced whole."""
    # The name goes into folder names, which Windows restricts.
    tables = {"name": re.sub(r'^\.|[\\:*?"<>|]', "_", path.stem), **read_toml(path)}
    kinds = [each for each, keys in _TELLING_KEYS.items() if keys & tables.keys()]
    if kinds and kind not in kinds and "extends" not in tables:
        raise InputError(
            f"{path} is a {kinds[0]} file, where a {kind} is wanted. A rig file goes after --rig."
        )
    if "extends" not in tables:
        return tables
    base = find(kind, str(tables.pop("extends")), path.parent)
    visited = (*visited, path.resolve())
    if base.resolve() in visited:
        raise InputError(f"{path}: extends: '{base}' leads back to this file.")
    if base not in shipped(kind).values() and not base.parent.samefile(path.parent):
        raise InputError(
            f"{path}: extends: '{base}' must ship or lie in the same folder, so that its paths hold."
        )
    return laid_over(read_extended(kind, base, visited), tables)
