"""The group of commands, and the one boundary where errors become messages and exit codes."""

import os
import sys
from contextlib import suppress
from importlib import import_module

import click

from memfiles import __version__
from memfiles.errors import MemfilesError
from memfiles.ui.cli import output
from memfiles.ui.cli.app import directory_option

# Each command is loaded only when it runs, from the module named here.
GROUPS = {
    "Start": {"init": "start.init", "setup": "start.setup", "doctor": "start.doctor", "import": "start.import_"},
    "Write": {
        "add-correction": "write.add_correction",
        "add-convention": "write.add_convention",
        "add": "write.add",
        "edit": "write.edit",
        "retire": "write.retire",
        "forget": "write.forget",
    },
    "Read": {
        "prewarm": "read.prewarm",
        "search": "read.search",
        "list": "read.list_",
        "show": "read.show",
        "why": "read.why",
        "browse": "read.browse",
    },
    "Review": {"diff": "review.diff", "log": "review.log", "check": "review.check"},
    "Learn": {
        "session": "learn.session",
        "feedback": "write.feedback",
        "learn": "learn.learn",
        "review": "learn.review",
        "consolidate": "learn.consolidate",
    },
    "Share": {"pack": "share.pack"},
    "Plumbing": {"hook": "plumbing.hook", "mcp": "plumbing.mcp"},
}
_HOMES = {name: home for commands in GROUPS.values() for name, home in commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _HOMES:
            return None
        module, name = _HOMES[cmd_name].split(".")
        command: click.Command = getattr(import_module(f"memfiles.ui.cli.{module}"), name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _HOMES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            guess = get_close_matches(args[0], _HOMES, n=1)
            ctx.fail(f"there is no command {args[0]!r}" + (f"; did you mean {guess[0]}?" if guess else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for group, names in GROUPS.items():
            with formatter.section(group):
                for name in names:
                    command = self.get_command(ctx, name)
                    assert command
                    formatter.write(f"  {name:<16}{command.get_short_help_str(80)}\n")
                    formatter.write(f"  {'':<16}  $ {getattr(command, 'example', '')}\n")


@click.group(
    "memfiles",
    cls=_Commands,
    params=[directory_option()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="memfiles %(version)s")
def cli() -> None:
    """Memory for coding agents that lives in your git repo."""


def run(args: list[str]) -> int:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # We were started with it closed.
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
    try:
        code = _answer(args)
        sys.stdout.flush()
        return code
    except OSError as error:
        # There is nowhere to print to, and Python would say so again when it flushes at exit.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        with suppress(OSError):
            if not isinstance(error, BrokenPipeError):
                output.error(f"cannot write the output: {error.strerror}; fix that and try again")
        os.dup2(nowhere, sys.stdout.fileno())
        os.dup2(nowhere, sys.stderr.fileno())
        return 1


def _answer(args: list[str]) -> int:
    try:
        # Left to itself, click would expand `*.py` on Windows, and a note's pattern must stay as typed.
        code = cli.main(args, prog_name="memfiles", standalone_mode=False, windows_expand_args=False)
        return code if isinstance(code, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else "memfiles"
        return _fail(args, "usage", f"{error.format_message().rstrip('.')} (see `{where} --help`)", 2)
    except click.ClickException as error:
        return _fail(args, "refused", error.format_message(), 1)
    except MemfilesError as error:
        return _fail(args, error.code, str(error), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        return 130
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return _fail(args, "io", f"{cause}; fix that and try again", 1)


def _fail(args: list[str], code: str, message: str, exit_code: int) -> int:
    sys.stdout.flush()  # If this is what failed, the error can't go there either.
    if "--json" in args:
        output.print_json({"error": {"code": code, "message": message}})
    else:
        output.error(message)
    return exit_code
