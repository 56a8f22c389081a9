"""Users' names, cut to fit a figure so that they can still be told apart."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

from rich.cells import cell_len

CUT = "…"
_SEPARATORS = " _/,;"
_WORD = re.compile(f"[^{_SEPARATORS}]*[{_SEPARATORS}]|[^{_SEPARATORS}]+")


def short_names(names: Iterable[object], width: int) -> list[str]:
    """Each at most `width` letters wide; a Chinese character counts as two.

    Long names lose the part that leaves them different, and are numbered if no part does.
    """
    whole = [" ".join(str(name).split()) for name in names]
    long = [name for name in dict.fromkeys(whole) if cell_len(name) > width]
    heads = sorted(range(width), key=lambda head: abs(head - width // 2))
    best: list[str] = []
    for texts, head in ((texts, head) for texts in (long, _without_shared_ends(long)) for head in heads):
        if len(set(best)) == len(long):
            break
        best = max(best, [_cut(text, head, width) for text in texts], key=lambda tried: len(set(tried)))
    short, takers = dict(zip(long, best, strict=True)), Counter(best)
    for number, name in enumerate(long, 1):
        if takers[short[name]] > 1:
            room = width - len(f" #{number}")
            short[name] = f"{_cut(name, room // 2, room)} #{number}"
    return [short.get(name, name) for name in whole]


def two_line_names(names: Sequence[str], width: int) -> list[str]:
    """As `short_names`, with a second line for those that need one. More is cut to keep words whole."""
    tries = [short_names(names, total) for total in range(2 * width - 3, 3 * width // 2 - 1, -1)]
    best = min(tries, key=lambda texts: sum(_best_break(text, width)[1] for text in texts))
    places = [_best_break(text, width)[-1] for text in best]
    return [
        f"{text[:at].strip()}\n{text[at:].strip()}".strip() for text, at in zip(best, places, strict=True)
    ]


def _without_shared_ends(names: list[str]) -> list[str]:
    if len(names) < 2:
        return names
    start, end = _shared_length(names), _shared_length([name[::-1] for name in names])
    return [CUT * (start > 0) + name[start : len(name) - end] + CUT * (end > 0) for name in names]


def _shared_length(names: list[str]) -> int:
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))))


def _cut(text: str, head_width: int, width: int) -> str:
    """The start and the end of `text`, in whole words where they are short enough."""
    if cell_len(text) <= width:
        return text
    pieces = [
        each for word in _WORD.findall(text) for each in (word if len(word) > width // 3 + 3 else [word])
    ]
    head = "".join(_fitting(pieces, head_width + 1)).rstrip(_SEPARATORS + CUT)
    head = head if cell_len(head) < width else head[:-1]
    tail = "".join(reversed(_fitting(pieces[::-1], width - 1 - cell_len(head))))
    return head + CUT + tail.lstrip(_SEPARATORS + CUT)


def _fitting(pieces: list[str], width: int) -> list[str]:
    return pieces[: sum(total <= width for total in accumulate(map(cell_len, pieces)))]


def _best_break(text: str, width: int) -> tuple[bool, bool, int, int]:
    """Whether a line is too wide, whether a word is split, the longer line's width, and the place."""

    def cost(place: int) -> tuple[bool, bool, int, int]:
        widest = max(cell_len(text[:place].strip()), cell_len(text[place:].strip()))
        return widest > width, text[place - 1] not in _SEPARATORS + CUT, widest, place

    return (False, False, 0, 0) if cell_len(text) <= width else min(map(cost, range(1, len(text))))
