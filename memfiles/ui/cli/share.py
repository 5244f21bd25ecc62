"""`pack` and its four commands.

Every `--help` loads this module, so each command imports its own part of the library.
"""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

import click

from memfiles.notes.config import CONFIG_FILE, Pin
from memfiles.repo import git
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, AppGroup, command

if TYPE_CHECKING:
    from memfiles.write.pack_commands import Pack, UpdatedPack

_NO_PACKS = "There is no pack; add one with `memfiles pack add URL`."
# A scheme or a host before a colon, or what git would take for an option.
_NOT_A_PATH = r"[^/]*:|-"


@command("add", example="memfiles pack add git@github.com:acme/conventions.git --name acme")
@click.argument("url")
@click.option("--name", help="What its ids start with. By default, the repo's name.")
@click.option("--private", is_flag=True, help="Use it in all of your repos on this machine, and in no one else's.")
def add(app: App, url: str, name: str | None, private: bool) -> None:
    """Fetch another repo's notes, and pin its latest commit."""
    pack = app.memory.pack_add(_url_to_pin(app, url, private), name=name, private=private)
    if app.json:
        output.print_json(pack)
    elif private:
        output.say(f"Added {_summary(pack)}. It applies in all of your repos.")
    else:
        output.say(f"Added {_summary(pack)}. {_commit_advice(app)}")


@command("update", example="memfiles pack update")
@click.argument("names", nargs=-1, metavar="[NAME...]")
@click.option("--locked", is_flag=True, help="Fetch the pinned commits, and move no pin.")
def update(app: App, names: tuple[str, ...], locked: bool) -> None:
    """Move each pin to its pack's latest commit, and show what changed."""
    from memfiles.write import pack_commands

    packs, failures = pack_commands.update(app.store, names, locked, app.warn)
    if not app.json:
        for pack in packs:
            _say_updated(app, pack, locked)
    pack_commands.raise_for(failures)
    if app.json:
        output.print_json({"packs": packs, "warnings": app.warnings})
    elif not packs:
        output.remark(_NO_PACKS)


@command("remove", example="memfiles pack remove acme")
@click.argument("name")
def remove(app: App, name: str) -> None:
    """Stop using a pack."""
    pack = app.memory.pack_remove(name)
    if app.json:
        output.print_json(pack)
    else:
        output.say(f"Removed {output.bold(pack.name)}.")


@command("list", example="memfiles pack list")
def list_(app: App) -> None:
    """List the packs, with their commits and URLs."""
    from memfiles.checks.finding import name_in_diff

    packs = app.memory.pack_list()
    if app.json:
        output.print_json({"packs": packs, "warnings": app.warnings})
        return
    for pack in packs:
        output.say(f"{_summary(pack)}, from {name_in_diff(pack.url)}")
    if any(pack.notes is None for pack in packs):
        output.remark("Fetch what is missing with `memfiles pack update --locked`.")
    if not packs:
        output.remark(_NO_PACKS)


pack = AppGroup("pack", "Use the notes of other repos, such as your organisation's.", [add, update, remove, list_])


def _url_to_pin(app: App, typed: str, private: bool) -> str:
    """Return a URL as it is, and a folder as the config holds it: from the main worktree, unless it is private."""
    from memfiles.write.pack_fetch import main_worktree

    path = os.path.abspath(os.path.join(app.cwd, typed))
    if re.match(_NOT_A_PATH, typed) or not os.path.exists(path):
        return typed
    if private or os.path.isabs(typed):
        return path
    relative = os.path.relpath(os.path.realpath(path), main_worktree(app.store.repo))
    return relative.replace(os.sep, "/")


def _summary(pack: Pack, preposition: str = "at") -> str:
    """Return a pack's name, its commit, and what there is to know of it."""
    facts = ["not fetched" if pack.notes is None else output.count(pack.notes, "note")]
    if pack.private:
        facts.append("private")
    if pack.guards:
        facts.append("guards enforced")
    return f"{output.bold(pack.name)} {preposition} {git.abbreviated(pack.commit)} ({', '.join(facts)})"


def _commit_advice(app: App) -> str:
    return f"Commit {app.shown(CONFIG_FILE)} to share it."


def _say_updated(app: App, pack: UpdatedPack, locked: bool) -> None:
    """Print where a pack's pin is now and, if it moved, what that changes."""
    from memfiles.checks.diff.diff import pack_changes
    from memfiles.checks.diff.report import pack_report
    from memfiles.ui.cli.review import diff_text

    if pack.previous == pack.commit:
        state = "on this machine" if locked else "up to date"
        output.say(f"{_summary(pack)} is {state}.")
        return
    line = f"Moved {_summary(pack, 'to')}."
    if not pack.private:
        line += f" {_commit_advice(app)}"
    output.say(line)
    new = Pin(pack.name, pack.url, pack.commit, pack.guards)
    old = new._replace(commit=pack.previous)
    report = pack_report(pack_changes(app.store, old, new), old, new)
    output.say(diff_text(report) + "\n")
