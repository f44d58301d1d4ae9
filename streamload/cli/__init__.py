"""The command line. A command's module is imported only when that command runs."""

import atexit
import gc
import io
import sys
import warnings
from collections import Counter
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from streamload import signals
from streamload.errors import InputError, StreamloadError
from streamload.text import printable, tell

# Command name to the module of `streamload.cli` that holds a function of that name.
COMMANDS: dict[str, str] = {
    "demo": "daemon",
    "run": "daemon",
    "start": "daemon",
    "stop": "control",
    "status": "control",
    "subscribe": "subscribe",
    "dashboard": "dashboard",
    "bridge": "bridge",
    "predict": "predict",
    "summarise": "summarise",
    "train": "train",
    "evaluate": "evaluate",
    "enrol": "enrol",
    "speakers": "enrol",
    "record": "record",
    "reload": "control",
    "use": "control",
    "add": "control",
    "remove": "control",
    "pause": "control",
    "resume": "control",
    "mark": "control",
    "devices": "machine",
    "doctor": "machine",
    "service": "machine",
    "capture": "remote",
    "keys": "remote",
}

USERS_MISTAKES = (InputError, FileNotFoundError, IsADirectoryError, NotADirectoryError)

EXAMPLES = """Examples:\n
streamload demo\n
streamload run --source mic\n
streamload start && streamload subscribe prediction/ --json\n
streamload predict interview.wav\n
streamload train manifest.csv --label emotion --out my-model"""


class _Command(TyperCommand):
    """Refuses a second value for an option that takes one. Typer would drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if count > 1 and not option.multiple and not is_switch:
                name = "/".join([option.opts[0], *option.secondary_opts])
                raise InputError(f"{name} was given {count} times, but takes one value")
        return super().parse_args(ctx, args)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("streamload"))
        raise typer.Exit


def _root(
    _: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    """Live vocal emotion, cognitive load and physical load from speech."""


def _app(first_argument: str) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        epilog=EXAMPLES,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        command = getattr(import_module(f"streamload.cli.{COMMANDS[name]}"), name)
        if isinstance(command, typer.Typer):  # one with subcommands
            for subcommand in command.registered_commands:
                subcommand.cls = _Command
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=_Command)(command)
    return app


def _spare_the_collector() -> None:
    """Seeking garbage among the libraries, as they load and at exit, is a fifth of a short run."""
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    """Run one command. Exit 0 on success, 2 for bad input or usage, and 1 on another failure.

    A command that a signal cuts short tidies up, and exits with 128 plus the signal's number.
    """
    if arguments is None:
        arguments = sys.argv[1:]
        _spare_the_collector()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would get a code page
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings.formatwarning = lambda text, *_, **__: printable(f"streamload: warning: {text}") + "\n"
    with signals.interrupting() as came:
        try:
            _app(arguments[0] if arguments else "")(arguments, prog_name="streamload")
        except (StreamloadError, OSError) as error:
            file = getattr(error, "filename", None)
            tell(f"{file}: {error.strerror}" if file and isinstance(error, OSError) else error)
            sys.exit(2 if isinstance(error, USERS_MISTAKES) else 1)
        except BaseException as ending:  # an interrupted import may raise an ImportError
            if came and getattr(ending, "code", None) != 0:  # to some, a signal is the usual end
                sys.exit(128 + came[0])
            raise
