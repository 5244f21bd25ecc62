"""The commands that read notes: `prewarm`, `search`, `list`, `show`, `why` and `browse`."""

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from memfiles.errors import UsageError
from memfiles.store.entry import LOCAL
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, command, filter_options, id_argument, reading_values, time_options

if TYPE_CHECKING:
    from memfiles.push.lines import Block


@command("prewarm", example='memfiles prewarm --goal "add retries to the billing client"')
@click.option("--goal", help="The task at hand. Notes that match it come first.")
@click.option("--path", "paths", multiple=True, type=click.Path(), help="A file or folder that will be worked on.")
@click.option("--budget", type=click.IntRange(min=1), metavar="N", help="The most tokens, in place of the config's.")
@click.option("--write", is_flag=True, help="Regenerate the committed block in the files that hold it.")
@time_options
def prewarm(app: App, write: bool, **values: Any) -> None:
    """Print what an agent should know before it starts."""
    block = app.memory.prewarm(write=write, **reading_values(app, values))
    if app.json:
        output.print_json(vars(block) | app.as_of)
    elif write:
        _say_block_written(app, block)
    elif block.text:
        click.echo(block.text, nl=False)
    else:
        output.warn("nothing fits in so few tokens; raise the budget")


@command("search", example='memfiles search "how do we refresh tokens?"', dashed=True)
@click.argument("query", nargs=-1, required=True, metavar="QUERY")
@click.option("--limit", type=click.IntRange(min=1), default=10, show_default=True, metavar="N", help="The most notes.")
@filter_options
def search(app: App, query: tuple[str, ...], **values: Any) -> None:
    """Find notes, by a plain question or by words."""
    text = " ".join(query)
    hits = app.memory.search(text, **reading_values(app, values))
    if app.json:
        app.print_notes(hits)
    elif hits:
        output.print_hits(hits, text)
    else:
        output.remark("No note matches.")


@command("list", example='memfiles list --kind correction --since "last month"')
@filter_options
def list_(app: App, **values: Any) -> None:
    """List the notes in force, newest first."""
    found = app.memory.list(**reading_values(app, values))
    if app.json:
        app.print_notes(found)
        return
    output.print_table(found)
    if sys.stdout.isatty():
        output.remark(output.count(len(found), "note"))


@command("show", example="memfiles show k3x9q")
@id_argument
@time_options
def show(app: App, reference: str, **values: Any) -> None:
    """Print one note.

    ID is its id or path, or any start or end of its id that no other has.
    """
    note = app.memory.show(app.reference(reference), **reading_values(app, values))
    if app.json:
        output.print_json(vars(note) | app.as_of)
    else:
        file = app.shown(note.file) if note.origin in LOCAL else note.file
        output.print_note(note, file)


@command("why", example="memfiles why src/api/client.py")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--command", metavar="CMD", help="Print the notes that would stop this command, run at the root.")
@click.option("--code", metavar="TEXT", help="Print the notes that would stop this code in PATH.")
@time_options
def why(app: App, paths: tuple[str, ...], command: str | None, code: str | None, **values: Any) -> None:
    """Print the notes about some files, or those that would stop a command or some code."""
    is_trial = command is not None or code is not None
    if not paths and not is_trial:
        raise click.UsageError("Missing argument 'PATH...'.")
    found = app.memory.why(*app.paths(paths), command=command, code=code, **reading_values(app, values))
    if app.json:
        app.print_notes(found)
    elif found:
        output.print_summaries(found)
    else:
        output.remark("No note would stop that." if is_trial else f"No note is about {', '.join(paths)}.")


@command("browse", example="memfiles browse --out public")
@click.option("--out", type=click.Path(), metavar="DIR", help="Only write the site, to DIR, without private notes.")
def browse(app: App, out: str | None) -> None:
    """See the memory in a browser: notes, graph, timeline, health."""
    if out == "":
        raise UsageError("--out is empty; name a folder, such as public")
    folder = os.path.join(app.cwd, out) if out else None
    site = app.memory.browse(out=folder)
    if app.json:
        output.print_json(site)
    else:
        output.say(f"Wrote {output.count(site.notes, 'note')} to {site.file}")
    if not out:
        _open_in_browser(site.file)


def _say_block_written(app: App, block: "Block") -> None:
    size = f"{output.count(len(block.ids), 'note')}, {block.tokens} tokens"
    if block.omitted:
        size += f"; {block.omitted:,} did not fit"
    files = ", ".join(app.shown(file) for file in app.store.config().files)
    output.say(f"The block ({size}) is in {files or 'no file, as prewarm.files is empty'}.")


def _open_in_browser(file: str) -> None:
    # The other commands here are run often, and can do without these.
    import pathlib
    import webbrowser

    if not webbrowser.open(pathlib.Path(file).as_uri()):
        output.remark("No browser was found; open that file in one.")
