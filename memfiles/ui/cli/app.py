"""What every command has: `-C`, `--json`, an example, and the memory to work on."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any

import click

from memfiles.errors import MemfilesError, UsageError
from memfiles.memory import Memory
from memfiles.notes.note import KINDS, LINK_TYPES, Note
from memfiles.repo.location import Repo
from memfiles.repo.patterns import split_list
from memfiles.store.revisions import Moment, moment_of
from memfiles.store.store import Store
from memfiles.ui.cli import output


class App:
    """One run of a command."""

    def __init__(self) -> None:
        self.cwd = os.getcwd()
        self.json = False
        self.warnings: list[str] = []
        self.as_of: dict[str, str | None] = {}

    @cached_property
    def store(self) -> Store:
        return Store(Repo.find(self.cwd))

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.store, self.warn, output.Progress())

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        output.warn(message)

    def travel(self, as_of: str) -> Moment:
        """Find the commit that `--as-of` means, and see to it that the output names it."""
        moment = moment_of(self.store.repo, as_of, self.store.clock())
        self.as_of = {"commit": moment.commit}
        if moment.commit and not self.json:
            output.remark(f"As of {moment.time}, in commit {moment.commit[:12]}.")
        return moment

    def paths(self, typed: Iterable[str]) -> list[str]:
        """Paths typed in the current folder, from the repo root."""
        return [self.store.repo.inside(path, self.cwd) for path in typed]

    def reference(self, typed: str) -> str:
        """An id as it is, and a note's path from the repo root."""
        folder, name = os.path.split(os.path.join(self.cwd, typed))
        path = os.path.join(os.path.realpath(folder), name)
        file = self.store.repo.relative(path)
        return file if name.lower().endswith(".md") and "/" in file and os.path.lexists(path) else typed

    def shown(self, file: str) -> str:
        """A path from the repo root, as it would be typed in the current folder."""
        return os.path.relpath(self.store.repo.path(file), os.path.realpath(self.cwd)).replace(os.sep, "/")

    def print_notes(self, notes: Iterable[Note], **extra: object) -> None:
        output.print_json({"notes": list(notes), "warnings": self.warnings, **self.as_of, **extra})


class Command(click.Command):
    """`dashed` lets the first argument look like an option, as a search for `--no-verify` does."""

    def __init__(self, *args: Any, example: str, dashed: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.epilog = f"\b\nExample:\n  {example}"
        self.example = example
        self._dashed = dashed
        self.params += [
            click.Option(
                ["--json"],
                is_flag=True,
                expose_value=False,
                callback=_set_json,
                help="Print one JSON object.",
            ),
            directory_option(),
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Text that starts with a dash gets a space before it, so that it isn't taken for an option."""
        options = {
            name: not param.is_flag
            for param in self.get_params(ctx)
            if isinstance(param, click.Option)
            for name in (*param.opts, *param.secondary_opts)
        }
        args, is_value, first = list(args), False, self._dashed
        for at, arg in enumerate(args):
            name = arg.partition("=")[0]
            if not is_value and arg != "--" and name not in options:
                args[at] = f" {arg}" if arg.startswith("-") and (first or " " in name) else arg
                first = False
            is_value = not is_value and options.get(arg, False)
        return super().parse_args(ctx, args)


def command(name: str, *, example: str, dashed: bool = False) -> Callable[[Callable[..., Any]], click.Command]:
    """Make a command of a function whose first argument is the App. What it returns is the exit code."""

    def decorate(function: Callable[..., Any]) -> click.Command:
        @wraps(function)
        def invoke(**values: Any) -> Any:
            return function(app_of(click.get_current_context()), **values)

        return click.command(name, cls=Command, example=example, dashed=dashed)(invoke)

    return decorate


def group(name: str, summary: str, *commands: click.Command) -> click.Group:
    """Its example in `--help` is that of its first command."""
    made = click.Group(name, commands=list(commands), help=summary)
    vars(made)["example"] = vars(commands[0])["example"]
    return made


def app_of(ctx: click.Context) -> App:
    return ctx.find_root().ensure_object(App)


def directory_option() -> click.Option:
    return click.Option(
        ["-C"],
        type=click.Path(exists=True, file_okay=False),
        metavar="DIR",
        expose_value=False,
        callback=_set_directory,
        help="Run as if started in DIR.",
    )


def _set_directory(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
    if value:
        app_of(ctx).cwd = os.path.abspath(value)


def _set_json(ctx: click.Context, _: click.Parameter, value: bool) -> None:
    app_of(ctx).json = value


# The options that several commands share, and their values as the API takes them.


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
