"""The `enose` entry point: gathers the subcommands and turns errors into exit codes."""

import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

from enose.cli import commands
from enose.cli.terminal import ExitCode
from enose.core.errors import InputError
from enose.core.processes import collect_less_often
from enose.core.wording import printable
from enose.rig.errors import RigError


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_overview)
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        app.command(found.name.rstrip("_"))(getattr(module, found.name))
    return app


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"enose-bench {version('enose-bench')}")
        raise typer.Exit


def _overview(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A test bench for electronic noses. Start with `enose run wound` or `enose init`.

    Exit codes: 0 passed, 1 a check failed, 2 bad input, 3 the rig failed.
    """


def main(arguments: list[str] | None = None) -> None:
    # numpy and scipy each bring an OpenBLAS, whose idle threads would spin and starve the other's.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    collect_less_often()
    if isinstance(sys.stdout, io.TextIOWrapper):  # piped on Windows, it could print neither ≥ nor most labels
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        build_app()(args=arguments, prog_name="enose")
    except (InputError, OSError) as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        sys.exit(ExitCode.BAD_INPUT)
    except MemoryError as error:
        print(f"Error: the job does not fit this computer's memory. {error}".rstrip(), file=sys.stderr)
        sys.exit(ExitCode.BAD_INPUT)
    except RigError as error:
        print(printable(f"The rig failed: {error}"), file=sys.stderr)
        sys.exit(ExitCode.RIG_FAILED)
