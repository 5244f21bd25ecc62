"""`init`."""

import os
import shlex
from textwrap import indent
from typing import TYPE_CHECKING

import click

from memfiles.cli import output
from memfiles.cli.app import App, command
from memfiles.repo.location import STORE

if TYPE_CHECKING:
    from memfiles.wiring.hooks import ManualStep
    from memfiles.wiring.init import InitReport
    from memfiles.wiring.plan import Change

_COLOURS = {"added": "green", "edited": "yellow", "deleted": "red"}
_FIRST_NOTES = (
    ("memfiles import", "turn any instructions that the repo already has into notes"),
    ("memfiles add-correction", "record a mistake and its fix; the next commit tells every agent"),
)


@command("init", example="memfiles init")
@click.option("--remove", is_flag=True, help="Undo the wiring, and keep the notes.")
def init(app: App, remove: bool) -> None:
    """Create .memory/ and wire it into git and the instruction files.

    Safe to repeat. Each teammate runs it once after cloning.
    """
    report = app.memory.init(remove=remove)
    for warning in report.warnings:
        app.warn(warning)
    if app.json:
        output.print_json(vars(report) | {"warnings": app.warnings})
        return
    say_changes(app, report.changes, removed=remove)
    say_manual(app, report.manual)
    if not remove:
        _say_next(app, report)
    elif app.store.repo.has_store:
        shared = any(not change.local for change in report.changes)
        output.say(f"\nThe notes are still in {app.shown(STORE)}/." + " Commit to unwire the team too." * shared)


def say_manual(app: App, steps: "tuple[ManualStep, ...]") -> None:
    for step in steps:
        output.say(f"\nThe git hook is not installed, because {step.reason}.")
        file = step.file if os.path.isabs(step.file) else app.shown(step.file)
        output.say(f"Add this to {file}, {step.place}:\n\n{indent(step.lines, '    ')}")


def say_changes(app: App, changes: "tuple[Change, ...]", *, removed: bool) -> None:
    if not changes:
        output.say("Nothing to remove." if removed else "Nothing to change.")
    width = max((len(app.shown(change.file)) for change in changes), default=0)
    for change in changes:
        verb = click.style(change.change.ljust(7), fg=_COLOURS[change.change])
        output.say(f"{verb}  {app.shown(change.file):<{width}}  {output.dim(change.what)}")


def _say_next(app: App, report: "InitReport") -> None:
    steps = list(_FIRST_NOTES[1:] if app.store.worktree(with_packs=False).all else _FIRST_NOTES)
    shared = [change.file for change in report.changes if not change.local]
    tops = dict.fromkeys(STORE if file.startswith(f"{STORE}/") else file for file in shared)
    if tops:
        steps.insert(0, (f"git add {shlex.join(map(app.shown, tops))} && git commit", "share this with the team"))
    output.say("\nNext:")
    for typed, purpose in steps:
        output.say(f"  {output.bold(typed)}\n      {output.dim(purpose)}")
