"""`browse`."""

import os

import click

from memfiles.cli import output
from memfiles.cli.app import App, command
from memfiles.errors import UsageError


@command("browse", example="memfiles browse --out public")
@click.option("--out", type=click.Path(), metavar="DIR", help="Only write the site, to DIR, without private notes.")
def browse(app: App, out: str | None) -> None:
    """See the memory in a browser: notes, graph, timeline, health."""
    if out == "":
        raise UsageError("--out is empty; name a folder, such as public")
    site = app.memory.browse(out=out and os.path.join(app.cwd, out))
    if app.json:
        output.print_json(site)
    else:
        output.say(f"Wrote {output.count(site.notes, 'note')} to {site.file}")
    if not out:
        import pathlib
        import webbrowser

        if not webbrowser.open(pathlib.Path(site.file).as_uri()):
            output.remark("No browser was found; open that file in one.")
