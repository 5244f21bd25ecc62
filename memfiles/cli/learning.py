"""`learn` and `review`."""

import os
import sys

import click

from memfiles.cli import output
from memfiles.cli.app import App, command
from memfiles.cli.notes import print_table
from memfiles.errors import MemfilesError
from memfiles.notes.note import Note
from memfiles.repo import files


@command("learn", example="memfiles learn")
@click.argument("transcripts", metavar="[TRANSCRIPT]...", nargs=-1, type=click.Path())
def learn(app: App, transcripts: tuple[str, ...]) -> None:
    """Draft corrections from transcripts and reverts.

    With no TRANSCRIPT, it reads this repo's own from Claude Code, Codex, Gemini CLI and Copilot CLI, and its git
    history. Drafts stay private until `review` accepts them.
    """
    drafts = app.memory.learn(*(os.path.join(app.cwd, path) for path in transcripts))
    if app.json:
        return app.print_notes(drafts)
    from memfiles.learning.drafts import paths

    print_table(drafts)
    found = f"{output.count(len(drafts), 'new draft')}." if drafts else "Nothing new to learn."
    waiting = len(paths(app.store.repo))
    return output.remark(
        found + f" Run `memfiles review` to decide on {output.count(waiting, 'draft')}." * bool(waiting)
    )


@command("review", example="memfiles review --accept k3x9q --reject b7mw2")
@click.option("--accept", multiple=True, metavar="ID", help="Move this draft into the work tree.")
@click.option("--reject", multiple=True, metavar="ID", help="Drop this draft, for good.")
def review(app: App, accept: tuple[str, ...], reject: tuple[str, ...]) -> None:
    """Accept, edit or reject the drafts that wait.

    On a terminal it walks through them. Elsewhere it lists them.
    """
    notes = app.memory.review(accept=list(map(app.reference, accept)), reject=list(map(app.reference, reject)))
    if app.json:
        app.print_notes(notes)
    elif accept or reject:
        _report(app, notes, len(set(reject)))
    elif not notes:
        output.remark("No drafts are waiting. `memfiles learn` looks for new ones.")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        for at, draft in enumerate(notes, 1):
            if not _ask(app, draft, f"{at} of {len(notes)}"):
                break
    else:
        for at, draft in enumerate(notes, 1):
            _show(draft, f"{at} of {len(notes)}")
            name = draft.id[-5:]
            output.say(f"  To decide: `memfiles review --accept {name}` or `memfiles review --reject {name}`")
            output.say(f"  To edit it first: {app.shown(draft.file)}\n")


def _ask(app: App, draft: Note, place: str) -> bool:
    """Returns whether to go on to the next draft."""
    while True:
        _show(draft, place)
        choices = click.Choice([*"aersq", "accept", "edit", "reject", "skip", "quit"], case_sensitive=False)
        choice = click.prompt("[a]ccept, [e]dit, [r]eject, [s]kip or [q]uit", "s", type=choices, show_choices=False)[0]
        if choice != "e":
            break
        draft = _edited(app, draft)
    if choice in "ar":
        accept, reject = ([draft.id], []) if choice == "a" else ([], [draft.id])
        _report(app, app.memory.review(accept=accept, reject=reject), len(reject))
    output.say()
    return bool(choice != "q")


def _edited(app: App, draft: Note) -> Note:
    from memfiles.learning.review import rewrite

    data = files.read(app.store.repo.path(draft.file)) or b""
    while True:
        try:
            data = click.edit(data, extension=".md", require_save=False) or data
            return rewrite(app.store, draft, data)
        except (MemfilesError, click.ClickException) as error:
            output.warn(str(error))
            if not click.confirm("Go back to the editor?", default=True):
                return draft


def _show(draft: Note, place: str) -> None:
    confidence = "" if draft.confidence is None else f"confidence {draft.confidence:g}"
    facts = (draft.id, confidence, draft.source, draft.paths and f"about {', '.join(draft.paths)}")
    output.say(f"{output.dim(f'[{place}]')} {output.bold(draft.title)}")
    output.say(f"  {output.kind(draft)} {output.dim(', '.join(str(fact) for fact in facts if fact))}\n")
    for line in draft.body.split("\n"):
        output.say(f"  {output.bold(line) if line.startswith('## ') else line}".rstrip())
    output.say()


def _report(app: App, accepted: list[Note], rejected: int) -> None:
    for note in accepted:
        output.say(f"Accepted {output.bold(app.shown(note.file))}. Commit it to share it.")
    if rejected:
        output.say(f"Rejected {output.count(rejected, 'draft')}, never to be drafted again.")
