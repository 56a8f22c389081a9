"""What every subcommand shares: exit codes, common options and printing."""

import enum
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from enose.core.progress import Progress
from enose.core.wording import printable

if TYPE_CHECKING:
    import pandas as pd


class ExitCode(enum.IntEnum):
    PASSED = 0
    CHECK_FAILED = 1
    BAD_INPUT = 2
    RIG_FAILED = 3


JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace earlier output.")]
RigOption = Annotated[str | None, typer.Option(help="A rig file or shipped rig, in place of the scenario's.")]
DataOption = Annotated[
    list[Path] | None, typer.Option(metavar="FILE...", help="Recordings or run folders to analyse.")
]
MoreDataArgument = Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", hidden=True)]
OutOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where to write. Default: a new folder in runs/.")
]
SeedOption = Annotated[int | None, typer.Option(help="In place of the scenario's seed.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key, or with rig.KEY a rig key."),
]
RecipeOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="How to read raw logs, from `enose import --save-recipe`.")
]
FiguresOption = Annotated[
    Literal["svg", "pdf"] | None, typer.Option(help="Also save each figure, with its numbers as CSV.")
]


def data_files(data: list[Path] | None, more_data: list[Path] | None, rig: str | None) -> list[Path]:
    """An option takes one value, so the rest of `--data A B C` arrive as arguments."""
    if more_data and not data:
        raise typer.BadParameter(f"'{more_data[0]}' is extra. Recordings go after --data, a rig after --rig.")
    if data and rig:
        raise typer.BadParameter("give --rig or --data, not both.")
    return [*(data or []), *(more_data or [])]


def print_lines(*lines: object) -> None:
    print(printable("\n".join(map(str, lines))), flush=True)


def print_json(result: Any) -> None:
    from enose.core.files import json_text

    print(json_text(result))


def print_table(rows: "pd.DataFrame", title: str = "", note: str = "") -> None:
    """Cells are printed as they are: nothing in them is read as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from enose.study.report import blocks

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    cells = blocks.Table(rows, title).cells
    for place, (name, dtype) in enumerate(rows.dtypes.items()):
        is_name = place == 0 and all(len(row[0]) <= 28 for row in cells)
        justify: Literal["left", "right"] = "right" if dtype.kind in "fiu" else "left"
        # A long metric name has no spaces to wrap at, and would be cut in mid-word.
        is_metric = place > 0 and len(str(name)) > 20 and " " not in str(name)
        heading = re.sub(r"(\.|_(?=[^.]{7}))", "\\1\n", str(name)) if is_metric else str(name)
        table.add_column(Text(printable(heading)), justify=justify, overflow="fold", no_wrap=is_name)
    for row in cells:
        table.add_row(*map(Text, row))
    Console().print(
        *filter(None, [Text(printable(title), "bold")]),
        table,
        *filter(None, [Text(printable(note))]),
        "",
        sep="\n",
    )


@contextmanager
def progress_bar(hidden: bool = False) -> Iterator[Progress]:
    """Yield `show(activity, done, total)`: on stderr, a bar on a terminal, else a line per activity."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bar

    console = Console(stderr=True, quiet=hidden, emoji=False)
    with Bar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        announced = ""

        def show(activity: str, done: int, total: int) -> None:
            nonlocal announced
            activity = printable(activity)
            if activity != announced and not console.is_terminal:
                console.print(escape(activity), highlight=False)
            announced = activity
            bar.update(task, description=escape(activity), completed=done, total=total)

        yield show
