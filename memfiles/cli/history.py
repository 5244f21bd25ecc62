"""`log`."""

import itertools

import click

from memfiles.cli import output
from memfiles.cli.app import App, command
from memfiles.cli.options import complete_id
from memfiles.store.log import Logged

_COLOURS = {"added": "green", "retired": "red", "superseded": "red", "deleted": "red"}
_VERBS = {
    change: click.style(change, fg=_COLOURS.get(change, "yellow"))
    for change in ("added", "edited", "retired", "superseded", "moved", "deleted")
}


@command("log", example="memfiles log k3x9q")
@click.argument("reference", metavar="[ID]", required=False, shell_complete=complete_id)
def log(app: App, reference: str | None) -> None:
    """Tell who changed what, and when.

    With an ID, that note's story, across moves, merges and squashes. It may be a note that was deleted.
    """
    changes = app.memory.log(reference and app.reference(reference))
    if app.json:
        return output.print_json({"changes": changes})
    if not changes:
        return output.remark("Nothing has been committed yet.")
    lines = []
    for (time, author, commit), group in itertools.groupby(changes, lambda item: (item.time, item.author, item.commit)):
        lines.append(f"{time[:10]} {output.bold(author)} {output.dim(commit[:9])}")
        lines += [f"  {_VERBS[change.change]} {_words(change)}" for change in group]
    return output.say("\n".join(lines))


def _words(change: Logged) -> str:
    note = f'{change.kind} "{change.title}" [{change.id if change.id.isprintable() else ascii(change.id)}]'
    others = [name for name in change.fields if name not in ("file", "kind", "valid_until", "superseded_by", "reason")]
    if change.change == "edited" and not change.detail:
        return f"{note}: changed {', '.join(change.fields).replace('_', ' ')}" if change.fields else note
    joint = {"superseded": " with", "moved": " from"}.get(change.change, ":")
    detail = f"{joint} {change.detail}" if change.detail else ""
    return note + detail + (f", and changed {', '.join(others).replace('_', ' ')}" if others else "")
