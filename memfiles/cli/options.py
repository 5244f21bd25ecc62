"""The options that several commands share, and their values as the API takes them."""

import os
from collections.abc import Callable
from typing import Any

import click

from memfiles.cli.app import App, app_of
from memfiles.errors import MemfilesError, UsageError
from memfiles.notes.note import KINDS, LINK_TYPES
from memfiles.repo.patterns import split_list

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def complete_id(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    try:
        snapshot = app_of(ctx).store.worktree()
    except MemfilesError:
        return []
    return [name for entry in snapshot.entries if (name := snapshot.id(entry)).startswith(typed)]


id_argument = click.argument("reference", metavar="ID", shell_complete=complete_id)

note_options = together(
    click.option(
        "--path",
        "paths",
        multiple=True,
        type=click.Path(),
        help="A file, folder or pattern that it is about.",
    ),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="A category."),
    click.option("--pin/--no-pin", default=None, help="Put it first in the prewarm block."),
    click.option("--valid-from", metavar="DATE", help="When it starts to be true."),
    click.option("--valid-until", metavar="DATE", help="When it stops being true."),
    click.option("--link", "links", multiple=True, metavar="TYPE:ID", help=f"TYPE is one of {', '.join(LINK_TYPES)}."),
    click.option("--confidence", metavar="0..1", help="How sure it is. Surer notes keep their place in the block."),
    click.option("--guard-command", metavar="REGEX", help="Refuse commands that start with a match."),
    click.option("--guard-code", metavar="REGEX", help="Added lines that repeat the mistake."),
    click.option("--supersedes", metavar="ID", shell_complete=complete_id, help="The note that this one replaces."),
)

add_options = together(
    note_options,
    click.option("--private", is_flag=True, help="Keep it in this clone, never to be committed."),
    click.option("--no-enrich", "enrich", flag_value=False, default=True, help="Add no links, and ask no model."),
)

time_options = together(
    click.option("--as-of", metavar="DATE|REV", help="Read the notes as they were committed then."),
    click.option("--valid-at", metavar="DATE", help="Ask what was true then."),
)

filter_options = together(
    click.option("--kind", multiple=True, type=click.Choice(KINDS, case_sensitive=False), help="Only this kind."),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only notes with this tag."),
    click.option("--path", "paths", multiple=True, type=click.Path(), help="Only notes about this file or folder."),
    click.option("--since", metavar="DATE", help='Created then or later, such as "3 days ago".'),
    click.option("--until", metavar="DATE", help="Created then or earlier."),
    click.option("--on", metavar="DATE", help='Created then, such as "last tuesday".'),
    click.option("--all", is_flag=True, help="Ended and scheduled notes too."),
    time_options,
)


def note_values(app: App, values: dict[str, Any]) -> Any:
    links: dict[str, list[str]] = {}
    for link in values["links"]:
        kind, _, target = link.partition(":")
        if not target:
            raise UsageError(f"--link takes TYPE:ID, such as related:{link}")
        links.setdefault(kind, []).append(app.reference(target))
    if values.get("supersedes"):
        values["supersedes"] = app.reference(values["supersedes"])
    # Commas separate, as they do in front matter, unless there is a file of that name.
    lists = [[path] if os.path.exists(os.path.join(app.cwd, path)) else split_list(path) for path in values["paths"]]
    return values | {"links": links, "paths": [path and app.paths([path])[0] for paths in lists for path in paths]}


def reading_values(app: App, values: dict[str, Any]) -> Any:
    if values["as_of"] is not None:
        values["as_of"] = app.travel(values["as_of"])
    return values | {"paths": app.paths(values["paths"])} if "paths" in values else values
