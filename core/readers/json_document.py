"""A log saved as one JSON document: a list of readings, perhaps under a key."""

import json
import re
from typing import Any

from enose.core.limits import MAX_DOCUMENT_BYTES
from enose.core.readers.account import NoReadings
from enose.core.readers.log import Source
from enose.core.readers.text import Text

_DOCUMENT = re.compile(rb"\s*(\{\s*\n|\[\s*[\n{\[]|\{[^\n\[]*\[[^\n]*\s*\Z)")


def load_json(data: Text, source: Source) -> Any:
    if len(data) > MAX_DOCUMENT_BYTES:
        raise source.error(
            f"it is one JSON document of {len(data) >> 20:,} MiB; "
            f"the limit is {MAX_DOCUMENT_BYTES >> 20} MiB."
        )
    try:
        return json.loads(data[:])
    except (ValueError, RecursionError):
        return None


def as_json_lines(data: Text, source: Source) -> bytes | None:
    """A line for each reading; None if the file is not one JSON document."""
    if not _DOCUMENT.match(data[:65536]) or (document := load_json(data, source)) is None:
        return None
    members = list(document.values()) if isinstance(document, dict) else [document]
    lists = [
        found for found in members if found and isinstance(found, list) and isinstance(found[0], dict | list)
    ]
    if not lists and isinstance(document, dict) and (rows := _rows_of_columns(document)):
        lists, members = [rows], []
    if not lists:
        raise NoReadings(f"{source.name} is JSON, but holds no list of readings.")
    if len(members) > 1:
        source.note("Only the longest list in the JSON document was read.")
    return "".join(f"{json.dumps(reading)}\n" for reading in max(lists, key=len)).encode()


def _rows_of_columns(document: dict[str, Any]) -> list[dict[str, Any]]:
    columns = {name: cells for name, cells in document.items() if cells and isinstance(cells, list)}
    numeric = sum(isinstance(cells[0], int | float) for cells in columns.values())
    if numeric < 2 or len({*map(len, columns.values())}) > 1:
        return []
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
