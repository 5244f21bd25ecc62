"""The commands that a repo starts with: `init`, `setup` and `doctor`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from itertools import groupby
from textwrap import indent
from typing import TYPE_CHECKING

import click

from memfiles.hosts import HOSTS
from memfiles.repo.location import STORE
from memfiles.repo.text import first_few
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, command
from memfiles.ui.cli.output import count

if TYPE_CHECKING:
    from memfiles.hosts.doctor.run import DoctorReport
    from memfiles.hosts.install.git_hooks import ManualStep
    from memfiles.hosts.install.init import InitReport
    from memfiles.hosts.install.plan import PlannedChange
    from memfiles.hosts.install.setup import SetupReport

_CHANGE_COLOURS = {"added": "green", "edited": "yellow", "deleted": "red"}
_STATUS_COLOURS = {"ok": "green", "warning": "yellow", "broken": "red"}
_LABEL_WIDTH = len("deleted")
_MOST_IDS = 3


@command("init", example="memfiles init")
@click.option("--remove", is_flag=True, help="Undo the wiring, and keep the notes.")
def init(app: App, remove: bool) -> None:
    """Create .memory/ and wire it into git and the instruction files.

    Safe to repeat. Each teammate runs it once after cloning.
    """
    app.stay_in_own_repo()
    report = app.memory.init(remove=remove)
    for warning in report.warnings:
        app.warn(warning)
    if app.json:
        _print_json(app, report)
        return
    _say_changes(app, report.changes, removed=remove)
    _say_manual(app, report.manual)
    if not remove:
        _say_next_after_init(app, report)
    elif app.store.repo.has_store:
        line = f"\nThe notes are still in {app.shown(STORE)}/."
        if _shared_files(report.changes):
            line += " Commit to unwire the team too."
        output.say(line)


def _complete_host(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    return [name for name in HOSTS if name.startswith(typed)]


@command("setup", example="memfiles setup claude codex")
@click.argument("hosts", metavar="HOST...", nargs=-1, shell_complete=_complete_host)
@click.option("--remove", is_flag=True, help="Undo it, and restore the host's config.")
def setup(app: App, hosts: tuple[str, ...], remove: bool) -> None:
    """Give an agent the hooks, the MCP server and the skill.

    HOST is {others} or {last}. They go into the repo's config for that host, to be committed. Safe to repeat.
    """
    app.stay_in_own_repo()
    report = app.memory.setup(*hosts, remove=remove)
    for warning in report.warnings:
        app.warn(warning)
    if app.json:
        _print_json(app, report)
        return
    if report.init:
        output.say("Ran `memfiles init` first, which `memfiles init --remove` undoes:")
        _say_changes(app, report.init.changes, removed=False)
        _say_manual(app, report.init.manual)
        output.say()
    _say_changes(app, report.changes, removed=remove)
    if not remove:
        _say_next_after_setup(app, report)
    elif _shared_files(report.changes):
        output.say("\nCommit to unwire the team too. The notes and the git hook stay.")


*_other_hosts, _last_host = HOSTS
setup.help = (setup.help or "").format(others=", ".join(_other_hosts), last=_last_host)


@command("doctor", example="memfiles doctor")
def doctor(app: App) -> int:
    """Say what is wired, what is broken, and how to fix it.

    Fires each wired hook, and shows the last pushes. Exits with 1 if something is broken.
    """
    report = app.memory.doctor()
    if app.json:
        _print_json(app, report)
    else:
        _say_checks(report)
        _say_pushes(report)
        _say_failures(report)
        broken = sum(check.status == "broken" for check in report.checks)
        output.say(f"{count(broken, 'problem')} to fix." if broken else "Nothing is broken.")
    return 0 if report.ok else 1


def _print_json(app: App, report: object) -> None:
    output.print_json(vars(report) | {"warnings": app.warnings})


# What `init` and `setup` say


def _say_changes(app: App, changes: Sequence[PlannedChange], *, removed: bool) -> None:
    """Print a line for each change."""
    if not changes:
        output.say("Nothing to remove." if removed else "Nothing to change.")
        return
    width = max(len(app.shown(change.file)) for change in changes)
    for change in changes:
        verb = click.style(change.change.ljust(_LABEL_WIDTH), fg=_CHANGE_COLOURS[change.change])
        output.say(f"{verb}  {app.shown(change.file):<{width}}  {output.dim(change.what)}")


def _say_manual(app: App, steps: Sequence[ManualStep]) -> None:
    for step in steps:
        output.say(f"\nThe git hook is not installed, because {step.reason}.")
        file = step.file if os.path.isabs(step.file) else app.shown(step.file)
        output.say(f"Add this to {file}, {step.place}:\n\n{indent(step.lines, '    ')}")


def _say_next_after_init(app: App, report: InitReport) -> None:
    """Suggest committing, and writing the first notes."""
    has_notes = bool(app.store.worktree(with_packs=False).all)
    output.say("\nNext:")
    _suggest_commit(app, report.changes)
    if not has_notes:
        _suggest("memfiles import", "turn any instructions that the repo already has into notes")
    _suggest("memfiles add-correction", "record a mistake and its fix; the next commit tells every agent")


def _say_next_after_setup(app: App, report: SetupReport) -> None:
    """List what only the user can do, and suggest checking and committing."""
    output.say("\nNext:")
    for step in report.todo:
        output.say(f"  {step}")
    _suggest("memfiles doctor", "check that it all works")
    init_changes = report.init.changes if report.init else ()
    _suggest_commit(app, init_changes + report.changes)


def _suggest_commit(app: App, changes: Sequence[PlannedChange]) -> None:
    shown = [app.shown(file) for file in _shared_files(changes)]
    if shown:
        _suggest(f"git add {shlex.join(shown)} && git commit", "share this with the team")


def _suggest(typed: str, purpose: str) -> None:
    output.say(f"  {output.bold(typed)}\n      {output.dim(purpose)}")


def _shared_files(changes: Sequence[PlannedChange]) -> list[str]:
    """Return what there is to commit, with the store as one folder."""
    shared = []
    for change in changes:
        if not change.local:
            is_in_store = change.file.startswith(f"{STORE}/")
            shared.append(STORE if is_in_store else change.file)
    return list(dict.fromkeys(shared))


# What `doctor` says


def _say_checks(report: DoctorReport) -> None:
    """Print the checks under their host, each with its fix below its message."""
    width = max(len(check.name) for check in report.checks)
    for host, checks in groupby(report.checks, lambda check: check.host):
        output.say(output.bold(host or "This clone"))
        for check in checks:
            status = click.style(check.status.ljust(_LABEL_WIDTH), fg=_STATUS_COLOURS[check.status])
            output.say(f"  {status}  {check.name:<{width}}  {_printable(check.message)}")
            if check.fix:
                output.say(f"  {'':<{_LABEL_WIDTH}}  {'':<{width}}  fix: {output.bold(_printable(check.fix))}")
        output.say()


def _say_pushes(report: DoctorReport) -> None:
    """Print the last pushes, each with its first few notes."""
    if not report.pushes:
        return
    output.say(output.bold("Last pushes"))
    for push in report.pushes:
        ids = first_few(push.ids, _MOST_IDS)
        _say_timed(push.time, f"{push.moment}: {push.why}")
        output.say(f"      {_printable(ids) or 'no notes'}")
    output.say()


def _say_failures(report: DoctorReport) -> None:
    if report.failures:
        output.say(output.bold("Last hook failures"))
        for failure in report.failures:
            _say_timed(failure.time, failure.cause)
        output.say()


def _say_timed(time: str, text: str) -> None:
    output.say(f"  {output.dim(_printable(time))}  {_printable(text)}")


def _printable(text: str) -> str:
    """Return a text on one line. Prompts, commands and file names may hold what a terminal would act on."""
    return "".join(char if char.isprintable() else " " for char in text)
