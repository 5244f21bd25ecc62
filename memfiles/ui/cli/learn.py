"""The commands that learn: `learn`, `review`, `session` and `consolidate`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from memfiles.errors import MemfilesError
from memfiles.notes.layout import ending_of
from memfiles.notes.note import OUTCOMES, Note
from memfiles.notes.prose import cut
from memfiles.repo import files
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, AppGroup, command

if TYPE_CHECKING:
    from memfiles.learn.consolidate.run import Consolidation, Contradiction, PlannedStep

_DRAFT_CHOICES = ("a", "e", "r", "s", "q", "accept", "edit", "reject", "skip", "quit")
_PLAN_HEADINGS = ("Added", "Superseded", "Retired", "Edited", "Drafts")
_TITLE_CHARACTERS = 90
_MOST_SHOWN = 40


@command("learn", example="memfiles learn")
@click.argument("transcripts", metavar="[TRANSCRIPT]...", nargs=-1, type=click.Path(readable=False))
def learn(app: App, transcripts: tuple[str, ...]) -> None:
    """Draft corrections from transcripts, reviews and reverts.

    With no TRANSCRIPT, it reads this repo's own from Claude Code, Codex, Gemini CLI and Copilot CLI, and its git
    history. A file may hold GitHub's review comments instead, and `-` reads them from a pipe:
    `gh api --paginate repos/OWNER/REPO/pulls/comments | memfiles learn -`. Drafts stay private until `review`
    accepts them.
    """
    from memfiles.store.drafts import paths as draft_paths  # `session` can do without it.

    drafts = app.memory.learn(*(path if path == "-" else os.path.join(app.cwd, path) for path in transcripts))
    if app.json:
        app.print_notes(drafts)
        return
    output.print_table(drafts)
    line = f"{output.count(len(drafts), 'new draft')}." if drafts else "Nothing new to learn."
    waiting = len(draft_paths(app.store.repo))
    if waiting:
        line += f" Run `memfiles review` to decide on {output.count(waiting, 'draft')}."
    output.remark(line)


@command("review", example="memfiles review --accept k3x9q --reject b7mw2")
@click.option("--accept", multiple=True, metavar="ID", help="Move this draft into the work tree.")
@click.option("--reject", multiple=True, metavar="ID", help="Drop this draft, for good.")
def review(app: App, accept: tuple[str, ...], reject: tuple[str, ...]) -> None:
    """Accept, edit or reject the drafts that wait.

    On a terminal it walks through them. Elsewhere it lists them.
    """
    accepted = [app.reference(typed) for typed in accept]
    rejected = [app.reference(typed) for typed in reject]
    notes = app.memory.review(accept=accepted, reject=rejected)
    if app.json:
        app.print_notes(notes)
    elif accept or reject:
        _say_decided(app, notes, len(set(reject)))
    elif not notes:
        output.remark("No drafts are waiting. `memfiles learn` looks for new ones.")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _walk_through_drafts(app, notes)
    else:
        _list_drafts(app, notes)


_id_option = click.option("--id", help="The session. By default, the one last active in this worktree.")


@command("start", example='memfiles session start "Move billing to the new API"')
@click.argument("goal")
@click.option("--id", help="A name for the session. By default, a random one.")
def start(app: App, goal: str, id: str | None) -> None:
    """Begin a session with a goal."""
    started = app.memory.session_start(goal, id=id)
    if app.json:
        output.print_json(started)
    else:
        output.say(f"Started session {output.bold(started.id)}.")


@command("note", example='memfiles session note "The sandbox API ignores the currency"')
@click.argument("text")
@_id_option
def note(app: App, text: str, id: str | None) -> None:
    """Keep an observation, so that it outlives compaction."""
    noted = app.memory.session_note(text, id=id)
    if app.json:
        output.print_json(noted)
    else:
        output.say(f"Noted in session {output.bold(noted.id)}.")


@command("end", example='memfiles session end --summary "Refunds use the new API" --outcome partial')
@click.option("--summary", help="What was done.")
@click.option("--outcome", type=click.Choice(OUTCOMES), help="By default, judged from the last command.")
@click.option("--share", is_flag=True, help="Put the summary in the repo, with none of the prompts.")
@_id_option
def end(app: App, **values: Any) -> None:
    """End a session, and write its note."""
    written = app.memory.session_end(**values)
    if app.json:
        output.print_json(written)
        return
    where = "Commit it to share it." if written.origin == "repo" else "It stays in this clone."
    output.say(f"Ended ({written.outcome}), and wrote {output.bold(app.shown(written.file))}. {where}")


@command("recover", example="memfiles session recover")
@_id_option
def recover(app: App, id: str | None) -> None:
    """Print the goal, the observations, the files and the rules."""
    block = app.memory.session_recover(id=id)
    if app.json:
        output.print_json(block)
    else:
        click.echo(block.text, nl=False)


session = AppGroup("session", "Record and recover a session from any shell.", [start, note, end, recover])


@command("consolidate", example="memfiles consolidate --apply")
@click.option("--apply", is_flag=True, help="Make the changes, and leave them as a diff to review.")
def consolidate(app: App, apply: bool) -> None:
    """Merge duplicates, link neighbours, and make skills and reflections.

    It prints a plan, with the reason for each step. Nothing is deleted, and a note with uncommitted edits is left
    alone. What comes from private sessions becomes a draft, for `memfiles review`.
    """
    result = app.memory.consolidate(apply=apply)
    if app.json:
        output.print_json(result)
        return
    _say_plan(result)
    if result.changes:
        _say_total(result)
        _say_next_after_plan(result, applied=apply)
    elif result.contradictions:
        output.remark("There is nothing else to change.")
    else:
        output.remark("There is nothing to change.")


# What `review` says and asks


def _list_drafts(app: App, drafts: list[Note]) -> None:
    for number, draft in enumerate(drafts, 1):
        _say_draft(draft, f"{number} of {len(drafts)}")
        ending = ending_of(draft.id)
        output.say(f"  To decide: `memfiles review --accept {ending}` or `memfiles review --reject {ending}`")
        output.say(f"  To edit it first: {app.shown(draft.file)}\n")


def _walk_through_drafts(app: App, drafts: list[Note]) -> None:
    """Ask about each draft, until the user quits."""
    for number, draft in enumerate(drafts, 1):
        place = f"{number} of {len(drafts)}"
        choice = _ask_about(draft, place)
        while choice == "e":
            draft = _edit_draft(app, draft)
            choice = _ask_about(draft, place)
        if choice == "a":
            _say_decided(app, app.memory.review(accept=[draft.id]), rejected=0)
        elif choice == "r":
            _say_decided(app, app.memory.review(reject=[draft.id]), rejected=1)
        output.say()
        if choice == "q":
            return


def _ask_about(draft: Note, place: str) -> str:
    """Print a draft, and return the first letter of what the user chooses."""
    _say_draft(draft, place)
    choices = click.Choice(_DRAFT_CHOICES, case_sensitive=False)
    choice: str = click.prompt("[a]ccept, [e]dit, [r]eject, [s]kip or [q]uit", "s", type=choices, show_choices=False)
    return choice[0]


def _edit_draft(app: App, draft: Note) -> Note:
    """Return a draft as the user edits it, or as it was if they give up."""
    from memfiles.learn.review import rewrite  # `session` can do without it.

    data = files.read(app.store.repo.path(draft.file)) or b""
    while True:
        try:
            data = click.edit(data, extension=".md", require_save=False) or data
            return rewrite(app.store, draft, data)
        except (MemfilesError, click.ClickException) as error:
            output.warn(str(error))
            if not click.confirm("Go back to the editor?", default=True):
                return draft


def _say_draft(draft: Note, place: str) -> None:
    facts = [draft.id]
    if draft.confidence is not None:
        facts.append(f"confidence {draft.confidence:g}")
    if draft.source:
        facts.append(draft.source)
    if draft.paths:
        facts.append(f"about {', '.join(draft.paths)}")
    output.say(f"{output.dim(f'[{place}]')} {output.bold(draft.title)}")
    output.say(f"  {output.kind(draft)} {output.dim(', '.join(facts))}\n")
    for line in output.body_lines(draft):
        output.say(f"  {line}".rstrip())
    output.say()


def _say_decided(app: App, accepted: list[Note], rejected: int) -> None:
    for note in accepted:
        output.say(f"Accepted {output.bold(app.shown(note.file))}. Commit it to share it.")
        stops = app.memory.show(note.id).stops
        if stops:
            output.say(stops)
    if rejected:
        output.say(f"Rejected {output.count(rejected, 'draft')}, never to be drafted again.")


# What `consolidate` says


def _say_plan(result: Consolidation) -> None:
    """Print the steps under their headings, and then the contradictions."""
    groups: dict[str, list[str]] = {heading: [] for heading in _PLAN_HEADINGS}
    for step in result.changes:
        heading = "Drafts" if _is_draft(step) else step.change.capitalize()
        groups[heading].append(_step_text(step))
    groups["Contradictions, for you to settle"] = [_contradiction_text(pair) for pair in result.contradictions]
    sections = [_plan_section(heading, items) for heading, items in groups.items() if items]
    if sections:
        output.say("\n\n".join(sections).rstrip())


def _plan_section(heading: str, items: list[str]) -> str:
    lines = [output.bold(f"{heading} ({len(items):,})"), *items[:_MOST_SHOWN]]
    if len(items) > _MOST_SHOWN:
        lines.append(f"  and {len(items) - _MOST_SHOWN:,} more, which --json lists")
    return "\n".join(lines)


def _step_text(step: PlannedStep) -> str:
    reason = step.reason
    if step.change == "edited":
        reason += f" ({', '.join(step.fields)})"
    return f"  {step.kind} {_title_and_id(step.title, step.id)}\n    {reason}"


def _contradiction_text(pair: Contradiction) -> str:
    older, newer = pair.ids
    older_title, newer_title = pair.titles
    return (
        f"  {_title_and_id(older_title, older)}\n"
        f"  {_title_and_id(newer_title, newer)}\n"
        f"    {pair.reason}; if the newer holds, run `memfiles edit {newer} --supersedes {older}`"
    )


def _title_and_id(title: str, note_id: str) -> str:
    return f'"{cut(title, _TITLE_CHARACTERS)}" ' + output.dim(f"[{note_id}]")


def _say_total(result: Consolidation) -> None:
    total = output.count(len(result.changes), "change")
    if result.tokens_in:
        total += f": {result.tokens_in:,} tokens in, {result.tokens_out:,} out"
    output.say(f"\n{total}.")


def _say_next_after_plan(result: Consolidation, *, applied: bool) -> None:
    if not applied:
        output.remark("Nothing was written. To make these changes, run `memfiles consolidate --apply`.")
    elif any(map(_is_draft, result.changes)):
        output.remark("Look the changes over with `memfiles diff`, and the drafts with `memfiles review`.")
    else:
        output.remark("Look the changes over with `memfiles diff`.")


def _is_draft(step: PlannedStep) -> bool:
    """Whether a step makes a private draft. A step's fields are public, and only its reason says so."""
    from memfiles.learn.consolidate.run import DRAFT  # `session` can do without it.

    return step.reason.startswith(DRAFT)
