"""What commands share: `-C`, `--json`, an example, the memory to work on, and the common options."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, wraps
from typing import Any

import click

from memfiles.errors import MemfilesError, UsageError
from memfiles.memory import Memory
from memfiles.notes.note import KINDS, LINK_TYPES, Note
from memfiles.repo import git
from memfiles.repo.location import Repo
from memfiles.repo.patterns import split_list
from memfiles.store.revisions import Moment, moment_of
from memfiles.store.store import Store
from memfiles.ui.cli import output

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class App:
    """One run of a command. `as_of` is what `--as-of` adds to its JSON."""

    def __init__(self) -> None:
        self.cwd = os.getcwd()
        self.json = False
        self.warnings: list[str] = []
        self.as_of: dict[str, str | None] = {}

    @cached_property
    def store(self) -> Store:
        return Store(Repo.with_memory_for(self.cwd))

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.store, self.warn, output.ProgressLine())

    def stay_in_own_repo(self) -> None:
        """Act on the repo of the current folder, even if it is a submodule that has no store."""
        self.store = Store(Repo.find(self.cwd))

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        output.warn(message)

    def resolve_as_of(self, as_of: str) -> Moment:
        """Return the moment that `--as-of` means, and see to it that the output names its commit."""
        moment = moment_of(self.store.repo, as_of, self.store.clock())
        self.as_of = {"commit": moment.commit}
        if moment.commit and not self.json:
            output.remark(f"As of {moment.time}, in commit {git.abbreviated(moment.commit)}.")
        return moment

    def paths(self, typed: Iterable[str]) -> list[str]:
        """Return paths that were typed in the current folder as paths from the repo root."""
        return [self.store.repo.inside(path, self.cwd) for path in typed]

    def reference(self, typed: str) -> str:
        """Return an id as it is, and a note's path from the repo root."""
        folder, name = os.path.split(os.path.join(self.cwd, typed))
        path = os.path.join(os.path.realpath(folder), name)
        file = self.store.repo.relative(path)
        if name.lower().endswith(".md") and "/" in file and os.path.lexists(path):
            return file
        return typed

    def shown(self, file: str) -> str:
        """Return a path from the repo root as it would be typed in the current folder."""
        relative = os.path.relpath(self.store.repo.path(file), os.path.realpath(self.cwd))
        return relative.replace(os.sep, "/")

    def print_notes(self, notes: Iterable[Note]) -> None:
        """Print notes as JSON, with the warnings so far."""
        output.print_json({"notes": list(notes), "warnings": self.warnings, **self.as_of})


class AppCommand(click.Command):
    """A command with an example, `--json` and `-C`.

    `dashed` lets the first argument look like an option, as a search for `--no-verify` does.
    """

    def __init__(self, *args: Any, example: str, dashed: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.epilog = f"\b\nExample:\n  {example}"
        self.example = example
        self._dashed = dashed
        self.params += [_json_option(), directory_option()]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments, after putting a space before text that would be taken for an option."""
        takes_value = self._options(ctx)
        escaped = []
        is_value = False
        allows_dash = self._dashed
        for arg in args:
            name, _, _ = arg.partition("=")
            is_argument = not is_value and arg != "--" and name not in takes_value
            if is_argument and arg.startswith("-") and (allows_dash or " " in name):
                escaped.append(f" {arg}")
            else:
                escaped.append(arg)
            if is_argument:
                allows_dash = False
            is_value = not is_value and takes_value.get(arg, False)
        return super().parse_args(ctx, escaped)

    def _options(self, ctx: click.Context) -> dict[str, bool]:
        """Return for each spelling of each option whether it takes a value."""
        takes_value = {}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option):
                for name in (*param.opts, *param.secondary_opts):
                    takes_value[name] = not param.is_flag
        return takes_value


class AppGroup(click.Group):
    """A command with commands of its own. Its example in the help is that of the first."""

    def __init__(self, name: str, summary: str, commands: Sequence[AppCommand]) -> None:
        super().__init__(name, commands=commands, help=summary)
        self.example = commands[0].example


def command(name: str, *, example: str, dashed: bool = False) -> Callable[[Callable[..., Any]], AppCommand]:
    """Make a command of a function whose first argument is the App. What it returns is the exit code."""

    def decorate(function: Callable[..., Any]) -> AppCommand:
        @wraps(function)
        def invoke(**values: Any) -> Any:
            return function(app_of(click.get_current_context()), **values)

        return click.command(name, cls=AppCommand, example=example, dashed=dashed)(invoke)

    return decorate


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


def _json_option() -> click.Option:
    return click.Option(
        ["--json"],
        is_flag=True,
        expose_value=False,
        callback=_set_json,
        help="Print one JSON object.",
    )


def _set_directory(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
    if value:
        app_of(ctx).cwd = os.path.abspath(value)


def _set_json(ctx: click.Context, _: click.Parameter, value: bool) -> None:
    app_of(ctx).json = value


def _combined(*decorators: Decorator) -> Decorator:
    """Return one decorator that does what these would, one above the other."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def complete_id(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """Return the ids that start with what was typed, for the shell."""
    try:
        snapshot = app_of(ctx).store.worktree()
    except MemfilesError:
        return []
    ids = map(snapshot.id, snapshot.entries)
    return [note_id for note_id in ids if note_id.startswith(typed)]


id_argument = click.argument("reference", metavar="ID", shell_complete=complete_id)

note_options = _combined(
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
    click.option(
        "--guard-protect/--no-guard-protect",
        default=None,
        help="The files under --path that have been merged are not edited by hand.",
    ),
    click.option("--guard-with", metavar="PATTERN", help="When a file under --path changes, one of these must too."),
    click.option("--guard-run", metavar="COMMAND", help="What an agent must run after changing a file under --path."),
    click.option(
        "--remind", multiple=True, metavar="TEXT", help="A command or code to remind at, in place of its own."
    ),
    click.option("--no-remind", is_flag=True, help="Never refuse a call for resembling it."),
    click.option("--supersedes", metavar="ID", shell_complete=complete_id, help="The note that this one replaces."),
)

add_options = _combined(
    note_options,
    click.option("--private", is_flag=True, help="Keep it in this clone, never to be committed."),
    click.option("--no-enrich", "enrich", flag_value=False, default=True, help="Add no links, and ask no model."),
)

time_options = _combined(
    click.option("--as-of", metavar="DATE|REV", help="Read the notes as they were committed then."),
    click.option("--valid-at", metavar="DATE", help="Ask what was true then."),
)

filter_options = _combined(
    click.option("--kind", multiple=True, type=click.Choice(KINDS, case_sensitive=False), help="Only this kind."),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only notes with this tag."),
    click.option("--path", "paths", multiple=True, type=click.Path(), help="Only notes about this file or folder."),
    click.option("--since", metavar="DATE", help='Created then or later, such as "3 days ago".'),
    click.option("--until", metavar="DATE", help="Created then or earlier."),
    click.option("--on", metavar="DATE", help='Created then, such as "last tuesday".'),
    click.option("--all", is_flag=True, help="Ended and scheduled notes too."),
    time_options,
)


def note_values(app: App, values: dict[str, Any]) -> dict[str, Any]:
    """Return the values of `note_options` as the API takes them."""
    converted = dict(values)
    converted["links"] = _links(app, values["links"])
    if values["supersedes"]:
        converted["supersedes"] = app.reference(values["supersedes"])
    converted["paths"] = _note_paths(app, values["paths"])
    if values["guard_with"]:
        converted["guard_with"] = ",".join(_note_paths(app, [values["guard_with"]]))
    if converted.pop("no_remind"):
        if values["remind"]:
            raise UsageError("--remind and --no-remind say the opposite; give one of them")
        converted["remind"] = False
    return converted


def reading_values(app: App, values: dict[str, Any]) -> dict[str, Any]:
    """Return the values of `time_options` or `filter_options` as the API takes them."""
    converted = dict(values)
    if values["as_of"] is not None:
        converted["as_of"] = app.resolve_as_of(values["as_of"])
    if "paths" in values:
        converted["paths"] = app.paths(values["paths"])
    return converted


def _links(app: App, typed: Iterable[str]) -> dict[str, list[str]]:
    links: dict[str, list[str]] = {}
    for link in typed:
        kind, _, target = link.partition(":")
        if not target:
            raise UsageError(f"--link takes TYPE:ID, such as related:{link}")
        links.setdefault(kind, []).append(app.reference(target))
    return links


def _note_paths(app: App, typed: Iterable[str]) -> list[str]:
    """Return the values of `--path` from the repo root. An empty one stays empty, since it clears a note's paths."""
    paths = []
    for value in typed:
        # Commas separate, as they do in front matter, unless there is a file of that name.
        is_file = os.path.exists(os.path.join(app.cwd, value))
        parts = [value] if is_file else split_list(value)
        for part in parts:
            paths += app.paths([part]) if part else [""]
    return paths
