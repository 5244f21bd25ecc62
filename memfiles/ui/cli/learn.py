"""`learn` and `review`."""

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from memfiles.errors import MemfilesError
from memfiles.notes.note import OUTCOMES, Note
from memfiles.repo import files
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, command, group
from memfiles.ui.cli.output import print_table

if TYPE_CHECKING:
    from memfiles.learn.consolidate.run import Consolidation, Step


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
    from memfiles.store.drafts import paths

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
    from memfiles.learn.review import rewrite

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


# `session` and its four commands.


_id_option = click.option("--id", help="The session. By default, the one last active in this worktree.")


@command("start", example='memfiles session start "Move billing to the new API"')
@click.argument("goal")
@click.option("--id", help="A name for the session. By default, a random one.")
def start(app: App, goal: str, id: str | None) -> None:
    """Begin a session with a goal."""
    started = app.memory.session_start(goal, id=id)
    return output.print_json(started) if app.json else output.say(f"Started session {output.bold(started.id)}.")


@command("note", example='memfiles session note "The sandbox API ignores the currency"')
@click.argument("text")
@_id_option
def note(app: App, text: str, id: str | None) -> None:
    """Keep an observation, so that it outlives compaction."""
    noted = app.memory.session_note(text, id=id)
    return output.print_json(noted) if app.json else output.say(f"Noted in session {output.bold(noted.id)}.")


@command("end", example='memfiles session end --summary "Refunds use the new API" --outcome partial')
@click.option("--summary", help="What was done.")
@click.option("--outcome", type=click.Choice(OUTCOMES), help="By default, judged from the last command.")
@click.option("--share", is_flag=True, help="Put the summary in the repo, with none of the prompts.")
@_id_option
def end(app: App, **values: Any) -> None:
    """End a session, and write its note."""
    written = app.memory.session_end(**values)
    if app.json:
        return output.print_json(written)
    where = "Commit it to share it." if written.origin == "repo" else "It stays in this clone."
    return output.say(f"Ended ({written.outcome}), and wrote {output.bold(app.shown(written.file))}. {where}")


@command("recover", example="memfiles session recover")
@_id_option
def recover(app: App, id: str | None) -> None:
    """Print the goal, the observations, the files and the rules."""
    block = app.memory.session_recover(id=id)
    return output.print_json(block) if app.json else click.echo(block.text, nl=False)


session = group("session", "Record and recover a session from any shell.", start, note, end, recover)


# `consolidate`.


_TITLE_CHARACTERS = 90
_MOST_SHOWN = 40


@command("consolidate", example="memfiles consolidate --apply")
@click.option("--apply", is_flag=True, help="Make the changes, and leave them as a diff to review.")
def consolidate(app: App, apply: bool) -> None:
    """Merge twins, link neighbours, and make skills and reflections.

    It prints a plan, with the reason for each step. Nothing is deleted, and a note with uncommitted edits is left
    alone. What comes from private sessions becomes a draft, for `memfiles review`.
    """
    result = app.memory.consolidate(apply=apply)
    if app.json:
        return output.print_json(result)
    if lines := list(_lines(result)):
        output.say("\n".join(lines).rstrip())
    if not result.changes:
        return output.remark(f"There is nothing {'else ' * bool(result.contradictions)}to change.")
    tokens = f": {result.tokens_in:,} tokens in, {result.tokens_out:,} out" if result.tokens_in else ""
    output.say(f"\n{output.count(len(result.changes), 'change')}{tokens}.")
    if not apply:
        return output.remark("Nothing was written. To make these changes, run `memfiles consolidate --apply`.")
    drafts = ", and the drafts with `memfiles review`" * any(_group(step) == "Drafts" for step in result.changes)
    return output.remark(f"Look the changes over with `memfiles diff`{drafts}.")


def _lines(result: "Consolidation") -> Iterator[str]:
    groups: dict[str, list[str]] = {name: [] for name in ("Added", "Superseded", "Retired", "Edited", "Drafts")}
    for step in result.changes:
        fields = f" ({', '.join(step.fields)})" if step.change == "edited" else ""
        note = f"  {step.kind} {_title(step.title)} {output.dim(f'[{step.id}]')}"
        groups[_group(step)].append(f"{note}\n    {step.reason}{fields}")
    groups["Contradictions, for you to settle"] = [
        "".join(
            f"  {_title(title)} {output.dim(f'[{name}]')}\n" for name, title in zip(pair.ids, pair.titles, strict=True)
        )
        + f"    {pair.reason}; if the newer holds, run `memfiles edit {pair.ids[1]} --supersedes {pair.ids[0]}`"
        for pair in result.contradictions
    ]
    for name, items in groups.items():
        if items:
            more = [f"  and {len(items) - _MOST_SHOWN:,} more, which --json lists"] * (len(items) > _MOST_SHOWN)
            yield from (output.bold(f"{name} ({len(items):,})"), *items[:_MOST_SHOWN], *more, "")


def _group(step: "Step") -> str:
    from memfiles.learn.consolidate.run import DRAFT

    return "Drafts" if step.reason.startswith(DRAFT) else step.change.capitalize()


def _title(title: str) -> str:
    return f'"{title}"' if len(title) <= _TITLE_CHARACTERS else f'"{title[: _TITLE_CHARACTERS - 1].rstrip()}…"'
