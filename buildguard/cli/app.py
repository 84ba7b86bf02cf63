"""The command line: the only code that prints or exits."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
from types import FrameType
from typing import Annotated, NoReturn

import typer

from buildguard.cli import audit, fix, impact, lint, rules, watch, why
from buildguard.cli.output import say
from buildguard.cli.systems import only_on_posix
from buildguard.common.errors import BuildguardError
from buildguard.common.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
_COMMANDS = (
    only_on_posix(audit.audit),
    lint.lint,
    only_on_posix(fix.fix, with_flag="verify"),
    only_on_posix(why.why),
    only_on_posix(impact.impact),
    only_on_posix(watch.watch),
    rules.rules,
)
for _command in _COMMANDS:
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"buildguard {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Find, measure and fix the CMake lines that cause needless rebuilds.

    Exit status: 0 for nothing found, 1 for findings or waste, 2 if the job could not be done.
    """


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    """Unwinds the stack, so that child processes and scratch files are dealt with."""
    raise SystemExit(128 + number)


def _advice_for_no_command() -> str | None:
    """None where there is a command, or no project to give advice on."""
    is_completing = "_BUILDGUARD_COMPLETE" in os.environ  # the shell passes no arguments either
    if sys.argv[1:] or is_completing:
        return None
    from buildguard.cli.first_steps import advice

    return advice()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (
            name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
        ):
            signal.signal(getattr(signal, name), _stop)
    # To free a large analysis object by object, just before the exit, takes seconds.
    atexit.register(gc.freeze)
    try:
        if advice := _advice_for_no_command():
            say(advice)
        else:
            app(prog_name="buildguard")
    except BuildguardError as error:
        say(f"buildguard: {error}")
    except OSError as error:
        say(f"buildguard: {error.filename or 'cannot write'}: {error.strerror or error}")
    except Exception as error:
        if os.environ.get("BUILDGUARD_DEBUG"):
            raise
        say(
            f"buildguard: internal error: {error!r}. Please report it; "
            "BUILDGUARD_DEBUG=1 shows where it happened."
        )
    sys.exit(2)
