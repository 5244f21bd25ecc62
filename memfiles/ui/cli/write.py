"""`add`, `add-convention` and `add-correction`."""

import os
import sys
from typing import Any

import click

from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.notes.note import KINDS
from memfiles.repo import files, state
from memfiles.repo.text import decode
from memfiles.results import Written
from memfiles.store.entry import MAX_BYTES
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, add_options, command, id_argument, note_options, note_values

_QUESTIONS = {"tried": "What was tried", "wrong_because": "Why was that wrong", "fix": "What is the fix"}


@command(
    "add-correction",
    example='memfiles add-correction --tried "pip install" --wrong-because "It skips uv.lock" --fix "Use uv add"',
)
@click.argument("title", required=False)
@click.option("--tried", help="What was done.")
@click.option("--wrong-because", help="Why that was wrong.")
@click.option("--fix", help="What to do instead.")
@click.option("--trigger", help="The situation in which the mistake is made.")
@add_options
def add_correction(app: App, title: str | None, **values: Any) -> None:
    """Record a mistake and its fix.

    On a terminal it asks for what is missing. Without a TITLE, the first sentence of the fix is used.
    """
    missing = [name for name in _QUESTIONS if values[name] is None]
    if missing and not sys.stdin.isatty():
        raise click.UsageError("missing " + ", ".join(f"--{name.replace('_', '-')}" for name in missing))
    app.store.require()
    for name in missing:
        values[name] = click.prompt(_QUESTIONS[name], prompt_suffix="? ", err=True)
    report(app, app.memory.add_correction(title, **note_values(app, values)), "Already there:")


@command(
    "add-convention",
    example='memfiles add-convention "Store times in UTC" --why "Servers are in three zones"',
)
@click.argument("rule")
@click.option("--why", help="The reason for it.")
@add_options
def add_convention(app: App, rule: str, **values: Any) -> None:
    """Record a rule that the team follows."""
    report(app, app.memory.add_convention(rule, **note_values(app, values)), "Already there:")


@command("add", example='memfiles add "Queue jobs in Postgres" --kind decision --body "One less server to run."')
@click.argument("title")
@click.option(
    "--kind",
    type=click.Choice(KINDS, case_sensitive=False),
    default="memory",
    show_default=True,
    help="The kind of note.",
)
@click.option("--body", default="", help="Its text, in Markdown. With -, standard input.")
@add_options
def add(app: App, title: str, body: str, **values: Any) -> None:
    """Record a note of any kind."""
    if body == "-":
        # Enough to tell that a note is too large, in any encoding.
        body = decode(sys.stdin.buffer.read(4 * MAX_BYTES + 4), "standard input")
    report(app, app.memory.add(title, body=body, **note_values(app, values)), "Already there:")


def report(app: App, note: Written, otherwise: str) -> None:
    """`otherwise` is the word for a note whose file is not new."""
    if app.json:
        return output.print_json(note)
    output.say(f"{'Added' if note.new else otherwise} {output.bold(app.shown(note.file))}")
    return output.say(note.delivery)


# `edit`, `retire` and `forget`.


@command("edit", example="memfiles edit k3x9q --pin")
@id_argument
@note_options
def edit(app: App, reference: str, **values: Any) -> None:
    """Change a note, with options or in $EDITOR.

    Paths, tags and links are added to those it has. An empty value clears: `--path "" --path src` leaves only src.
    """
    reference = app.reference(reference)
    if any(value not in (None, ()) for value in values.values()):
        report(app, app.memory.edit(reference, **note_values(app, values)), "Saved")
    else:
        report(app, _in_editor(app, reference), "Saved")


@command("retire", example='memfiles retire k3x9q --reason "We left Heroku"')
@id_argument
@click.option("--reason", help="Why it no longer holds.")
@click.option("--valid-until", metavar="DATE", help="When it ends, if not now.")
def retire(app: App, reference: str, reason: str | None, valid_until: str | None) -> None:
    """End a note's validity, and keep its file."""
    report(app, app.memory.retire(app.reference(reference), reason=reason, valid_until=valid_until), "Retired")


@command("forget", example="memfiles forget store-times-in-utc-k3x9q")
@id_argument
def forget(app: App, reference: str) -> None:
    """Delete a note, from the caches too.

    It takes the whole id, and says if git history still holds the note.
    """
    gone = app.memory.forget(app.reference(reference))
    if app.json:
        return output.print_json(gone)
    history = " Git history still holds it; only rewriting history removes it from there."
    return output.say(f"Deleted {output.bold(app.shown(gone.file))}.{history if gone.in_history else ''}")


@command("feedback", example="memfiles feedback k3x9q --misled")
@id_argument
@click.option("--helped", is_flag=True, help="It was right, and useful.")
@click.option("--misled", is_flag=True, help="It was wrong, or led the wrong way.")
def feedback(app: App, reference: str, helped: bool, misled: bool) -> None:
    """Raise or lower a note in this clone's ranking.

    No file changes until `consolidate` folds the feedback into the note's confidence.
    """
    if helped == misled:
        raise click.UsageError("give one of --helped and --misled")
    note = app.memory.feedback(app.reference(reference), helped=helped)
    if app.json:
        return output.print_json(note)
    return output.say(f"{output.bold(note.id)} now ranks {'higher' if helped else 'lower'} in this clone.")


def _in_editor(app: App, reference: str) -> Written:
    """The editor gets a copy, so that the store never holds a half-made or refused edit."""
    from memfiles.store.writer import require_local
    from memfiles.write.edit import rewrite

    snapshot = app.store.worktree()
    entry = snapshot.find(reference)
    require_local(entry)
    if not sys.stdin.isatty() and not (os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise click.UsageError(f"there is no terminal for an editor; give an option, or change {entry.file}")
    before = snapshot.read(entry)
    if isinstance(before, str):
        raise InvalidFileError(entry.file, 1, before)
    copy = os.path.join(state.private_dir_for_writing(app.store.repo), f"editing-{os.getpid()}-{entry.name}.md")
    files.write(copy, before)
    try:
        click.edit(filename=copy)
        rewrite(app.store, entry.file, before, files.read(copy) or b"")
    except (MemfilesError, click.ClickException) as error:
        if files.read(copy) != before:
            raise MemfilesError(f"{error}. Your edit is kept in {copy}", code=getattr(error, "code", None)) from None
        files.remove(copy)
        raise
    files.remove(copy)
    return app.memory.edit(entry.file)
