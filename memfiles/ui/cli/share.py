"""`pack` and its four commands."""

import os
import re
from typing import TYPE_CHECKING

import click

from memfiles.notes.config import CONFIG_FILE, Pin
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, command, group

if TYPE_CHECKING:
    from memfiles.write.pack_commands import Pack, UpdatedPack


@command("add", example="memfiles pack add git@github.com:acme/conventions.git --name acme")
@click.argument("url")
@click.option("--name", help="What its ids start with. By default, the repo's name.")
@click.option("--private", is_flag=True, help="Use it in all of your repos on this machine, and in no one else's.")
def add(app: App, url: str, name: str | None, private: bool) -> None:
    """Fetch another repo's notes, and pin its latest commit."""
    from memfiles.write.pack_fetch import main_worktree

    if not re.match(r"[^/]*:|-", url) and os.path.exists(path := os.path.abspath(os.path.join(app.cwd, url))):
        url = (
            path
            if private or os.path.isabs(url)
            else os.path.relpath(os.path.realpath(path), main_worktree(app.store.repo)).replace(os.sep, "/")
        )
    pack = app.memory.pack_add(url, name=name, private=private)
    if app.json:
        return output.print_json(pack)
    where = "It applies in all of your repos." if private else f"Commit {app.shown(CONFIG_FILE)} to share it."
    return output.say(f"Added {_summary(pack)}. {where}")


@command("update", example="memfiles pack update")
@click.argument("names", nargs=-1, metavar="[NAME...]")
@click.option("--locked", is_flag=True, help="Fetch the pinned commits, and move no pin.")
def update(app: App, names: tuple[str, ...], locked: bool) -> None:
    """Move each pin to its pack's latest commit, and show what changed."""
    from memfiles.write import pack_commands

    packs, failures = pack_commands.update(app.store, names, locked, app.warn)
    for pack in () if app.json else packs:
        _print_update(app, pack, locked)
    pack_commands.raise_for(failures)
    if app.json:
        output.print_json({"packs": packs, "warnings": app.warnings})
    elif not packs:
        output.remark("There is no pack; add one with `memfiles pack add URL`.")


@command("remove", example="memfiles pack remove acme")
@click.argument("name")
def remove(app: App, name: str) -> None:
    """Stop using a pack."""
    pack = app.memory.pack_remove(name)
    return output.print_json(pack) if app.json else output.say(f"Removed {output.bold(pack.name)}.")


@command("list", example="memfiles pack list")
def list_(app: App) -> None:
    """List the packs, with their commits and URLs."""
    from memfiles.checks.finding import name_in_diff

    packs = app.memory.pack_list()
    if app.json:
        return output.print_json({"packs": packs, "warnings": app.warnings})
    for pack in packs:
        output.say(f"{_summary(pack)}, from {name_in_diff(pack.url)}")
    if any(pack.notes is None for pack in packs):
        output.remark("Fetch what is missing with `memfiles pack update --locked`.")
    return None if packs else output.remark("There is no pack; add one with `memfiles pack add URL`.")


def _summary(pack: "Pack", word: str = "at") -> str:
    facts = ["not fetched" if pack.notes is None else output.count(pack.notes, "note")]
    facts += ["private"] * pack.private + ["guards enforced"] * pack.guards
    return f"{output.bold(pack.name)} {word} {pack.commit[:12]} ({', '.join(facts)})"


def _print_update(app: App, pack: "UpdatedPack", locked: bool) -> None:
    from memfiles.checks.diff.diff import pack_changes
    from memfiles.checks.diff.report import pack_report
    from memfiles.ui.cli.review import as_text

    if pack.previous == pack.commit:
        return output.say(f"{_summary(pack)} is {'on this machine' if locked else 'up to date'}.")
    new = Pin(pack.name, pack.url, pack.commit, pack.guards)
    old = new._replace(commit=pack.previous)
    output.say(f"Moved {_summary(pack, 'to')}." + f" Commit {app.shown(CONFIG_FILE)} to share it." * (not pack.private))
    return output.say(as_text(pack_report(pack_changes(app.store, old, new), old, new)) + "\n")


pack = group("pack", "Use the notes of other repos, such as your organisation's.", add, update, remove, list_)
