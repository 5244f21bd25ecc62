"""`session` and its four commands."""

from typing import Any

import click

from memfiles.cli import output
from memfiles.cli.app import App, command, group
from memfiles.notes.note import OUTCOMES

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
