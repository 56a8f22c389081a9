"""Settings files: reading TOML and checking it against a schema, with every mistake reported at once."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
import tomli_w
from pydantic_core import ErrorDetails

from enose.core.errors import InputError, choices_hint
from enose.core.limits import MAX_SETTINGS_FILE_BYTES
from enose.core.wording import counted

MAX_PROBLEMS_SHOWN = 50
_TOML_SLIPS = {
    r'"[^"]*\\': "Write a Windows path with / or between single quotes.",
    r"[“”‘’„]": 'Use straight quotes: "like this".',
    r"^[^=]*= *-?\d+,\d+ *(#|$)": "Write a decimal point, not a comma.",
    r"^[^=]*= *-?[\d.]+ *[A-Za-z%°]+ *(#|$)": "Write the number alone. The key's name says its unit.",
    r"^[^=]*= *(True|False|TRUE|FALSE) *(#|$)": "Write true or false in lower case.",
    r"^[^=]*= *[A-Za-z]": "Put text in quotes.",
}


class Schema(pydantic.BaseModel):
    """Base of every table in a settings file. A field's docstring becomes its entry in the reference."""

    model_config = pydantic.ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,  # a batch or a phase is often named by its number
        use_attribute_docstrings=True,
        defer_build=True,
    )


SchemaT = TypeVar("SchemaT", bound=Schema)


class SettingsError(InputError):
    """Everything that is wrong in one file, a line each, as 'key: what is wrong'."""

    def __init__(self, source: object, problems: Sequence[str]) -> None:
        super().__init__(source, problems)
        self.source, self.problems = source, list(problems)

    def __str__(self) -> str:
        count = len(self.problems)
        lines = [
            f"{self.source} has {counted(count, 'problem')}:",
            *self.problems[:MAX_PROBLEMS_SHOWN],
        ]
        if count > MAX_PROBLEMS_SHOWN:
            lines.append(f"and {count - MAX_PROBLEMS_SHOWN} more")
        return "\n  ".join(lines)


def read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.stat().st_size > MAX_SETTINGS_FILE_BYTES:
        raise InputError(
            f"{path} is larger than {MAX_SETTINGS_FILE_BYTES >> 20} MiB, the limit for TOML files."
        )
    try:
        return tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, which TOML requires. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}{_faulty_line(text, str(error))}") from error


def _faulty_line(text: str, complaint: str) -> str:
    """The line itself, and the cure if it shows a common slip."""
    if not (place := re.search(r"at line (\d+)", complaint)):
        return ""
    line = text.split("\n")[int(place[1]) - 1].strip()[:200]
    cure = next((f"\n{cure}" for slip, cure in _TOML_SLIPS.items() if re.search(slip, line)), "")
    return f"\n  {line}{cure}"


def laid_over(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, and all else is replaced whole."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        # Another driver has other keys, so its table starts afresh.
        replaces = both_tables and value.get("driver") not in (None, base[key].get("driver"))
        merged[key] = laid_over(base[key], value) if both_tables and not replaces else value
    return merged


def validate(schema: type[SchemaT], data: Any, source: object, folder: Path | None = None) -> SchemaT:
    """`data` as a `schema`, or a `SettingsError` that names `source`. Paths are relative to `folder`."""
    try:
        return schema.model_validate(data, context={"folder": folder or Path()})
    except pydantic.ValidationError as error:
        json_schema = schema.model_json_schema()
        details = error.errors()
        # Pydantic also calls a list too short when its entries are faulty.
        above = {each["loc"][:depth] for each in details for depth in range(len(each["loc"]))}
        details = [each for each in details if each["type"] != "too_short" or each["loc"] not in above]
        problems = [_describe(detail, data, json_schema) for detail in details]
        raise SettingsError(source, list(dict.fromkeys(problems))) from None


def toml_text(settings: Schema) -> str:
    """TOML that validates to the same settings. Keys that were left to their defaults stay out."""
    return tomli_w.dumps(stated_keys(settings))


def stated_keys(settings: Schema) -> dict[str, Any]:
    return settings.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)


def one_of(name: str, allowed: Iterable[str], what: str) -> str:
    """For validators: `name`, if it is allowed."""
    if name not in (names := list(allowed)):
        raise ValueError(f"unknown {what} '{name}'. {choices_hint(name, names)}")
    return name


def _relative_to_file(path: Path, info: pydantic.ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return (folder / path.expanduser()).resolve()


RelativePath = Annotated[Path, pydantic.AfterValidator(_relative_to_file)]
"""A path as written in a settings file: relative to that file's folder."""


def _describe(detail: ErrorDetails, data: Any, json_schema: dict[str, Any]) -> str:
    location, given, context = detail["loc"], detail["input"], detail.get("ctx", {})
    key = _key_as_written(location, data, keep_last=detail["type"] == "missing")
    match detail["type"]:
        case "extra_forbidden":
            *table, name = location
            allowed = _keys_allowed_at(table, json_schema)
            homes = [key for key in allowed if name in _keys_allowed_at([*table, key], json_schema)]
            hint = f"Did you mean '{homes[0]}.{name}'? " if len(homes) == 1 else ""
            problem = f"unknown key. {hint}{choices_hint('' if hint else name, allowed)}"
        case "missing":
            problem = "this key is required."
        case "literal_error" | "enum":
            problem = f"{given!r} is not allowed. {choices_hint(given, _quoted(context['expected']))}"
        case "union_tag_invalid":
            key = f"{key}.{_quoted(context['discriminator'])[0]}"
            hint = choices_hint(context["tag"], _quoted(context["expected_tags"]))
            problem = f"'{context['tag']}' is not allowed. {hint}"
        case "union_tag_not_found":
            problem = f"the key {context['discriminator']} is required."
        case "value_error":
            problem = str(context["error"])
        case "model_type" | "model_attributes_type" | "dict_type":
            problem = f"should be a table, got {given!r:.60}."
        case "tuple_type" | "list_type":
            problem = f"should be a list (tables in a list are headed [[...]]), got {given!r:.60}."
        case "too_short":
            problem = f"needs at least {counted(context['min_length'], 'item')}, got {given!r:.60}."
        case "too_long" if context["actual_length"]:
            problem = f"has {context['actual_length']:,} entries; the limit is {context['max_length']:,}."
        case _:
            problem = f"{detail['msg'].removeprefix('Input ')}, got {given!r:.60}."
    return f"{key}: {problem}" if key else problem


def _quoted(text: str) -> list[str]:
    return re.findall(r"'([^']*)'", text) or re.findall(r"-?[\d.]+", text)


def _key_as_written(location: Sequence[str | int], data: Any, keep_last: bool) -> str:
    """Pydantic's location less the union branches that it inserts. Lists count from 1, as `--set` does."""
    parts = []
    for depth, part in enumerate(location, 1):
        if isinstance(data, dict) and part in data:
            data = data[part]
            parts.append(str(part))
        elif isinstance(data, list) and isinstance(part, int) and part < len(data):
            data = data[part]
            parts.append(str(part + 1))
        elif keep_last and depth == len(location):
            parts.append(str(part))
    return ".".join(parts)


def _keys_allowed_at(location: Sequence[str | int], json_schema: dict[str, Any]) -> list[str]:
    def tables(node: Any) -> Iterator[dict[str, Any]]:
        if not isinstance(node, dict):
            return
        if "$ref" in node:
            node = json_schema["$defs"][node["$ref"].rpartition("/")[2]]
        yield node
        for branch in node.get("anyOf", ()):
            yield from tables(branch)

    def child(node: dict[str, Any], part: str | int) -> Any:
        if tagged := node.get("discriminator", {}).get("mapping", {}).get(part):
            return {"$ref": tagged}
        return node.get("properties", {}).get(part) or node.get("items") or node.get("additionalProperties")

    nodes = list(tables(json_schema))
    for part in location:
        # A part that leads nowhere names a branch of a union, whose tables are already among the nodes.
        nodes = [table for node in nodes for table in tables(child(node, part))] or nodes
    return list(dict.fromkeys(key for node in nodes for key in node.get("properties", ())))
