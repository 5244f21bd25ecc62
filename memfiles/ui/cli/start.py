"""`init`."""

import os
import shlex
from collections import Counter
from itertools import groupby
from textwrap import indent
from typing import TYPE_CHECKING

import click

from memfiles.repo.location import STORE
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, command
from memfiles.ui.cli.output import count

if TYPE_CHECKING:
    from memfiles.hosts.doctor.run import DoctorReport
    from memfiles.hosts.install.git_hooks import ManualStep
    from memfiles.hosts.install.init import InitReport
    from memfiles.hosts.install.plan import Change
    from memfiles.hosts.install.setup import SetupReport
    from memfiles.importers.run import ImportReport

_COLOURS = {"added": "green", "edited": "yellow", "deleted": "red"}
_FIRST_NOTES = (
    ("memfiles import", "turn any instructions that the repo already has into notes"),
    ("memfiles add-correction", "record a mistake and its fix; the next commit tells every agent"),
)


@command("init", example="memfiles init")
@click.option("--remove", is_flag=True, help="Undo the wiring, and keep the notes.")
def init(app: App, remove: bool) -> None:
    """Create .memory/ and wire it into git and the instruction files.

    Safe to repeat. Each teammate runs it once after cloning.
    """
    report = app.memory.init(remove=remove)
    for warning in report.warnings:
        app.warn(warning)
    if app.json:
        output.print_json(vars(report) | {"warnings": app.warnings})
        return
    say_changes(app, report.changes, removed=remove)
    say_manual(app, report.manual)
    if not remove:
        _say_next(app, report)
    elif app.store.repo.has_store:
        shared = any(not change.local for change in report.changes)
        output.say(f"\nThe notes are still in {app.shown(STORE)}/." + " Commit to unwire the team too." * shared)


def say_manual(app: App, steps: "tuple[ManualStep, ...]") -> None:
    for step in steps:
        output.say(f"\nThe git hook is not installed, because {step.reason}.")
        file = step.file if os.path.isabs(step.file) else app.shown(step.file)
        output.say(f"Add this to {file}, {step.place}:\n\n{indent(step.lines, '    ')}")


def say_changes(app: App, changes: "tuple[Change, ...]", *, removed: bool) -> None:
    if not changes:
        output.say("Nothing to remove." if removed else "Nothing to change.")
    width = max((len(app.shown(change.file)) for change in changes), default=0)
    for change in changes:
        verb = click.style(change.change.ljust(7), fg=_COLOURS[change.change])
        output.say(f"{verb}  {app.shown(change.file):<{width}}  {output.dim(change.what)}")


def _say_next(app: App, report: "InitReport") -> None:
    steps = list(_FIRST_NOTES[1:] if app.store.worktree(with_packs=False).all else _FIRST_NOTES)
    shared = [change.file for change in report.changes if not change.local]
    tops = dict.fromkeys(STORE if file.startswith(f"{STORE}/") else file for file in shared)
    if tops:
        steps.insert(0, (f"git add {shlex.join(map(app.shown, tops))} && git commit", "share this with the team"))
    output.say("\nNext:")
    for typed, purpose in steps:
        output.say(f"  {output.bold(typed)}\n      {output.dim(purpose)}")


# `setup`.


def _complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from memfiles.hosts.install.table import AGENTS

    return [name for name in AGENTS if name.startswith(typed)]


@command("setup", example="memfiles setup claude codex")
@click.argument("hosts", metavar="HOST...", nargs=-1, shell_complete=_complete)
@click.option("--remove", is_flag=True, help="Undo it, and restore the host's config.")
def setup(app: App, hosts: tuple[str, ...], remove: bool) -> None:
    """Give an agent the hooks, the MCP server and the skill.

    HOST is claude, codex, gemini, copilot, cursor or windsurf. They go into the repo's config for that host, to be
    committed. Safe to repeat.
    """
    report = app.memory.setup(*hosts, remove=remove)
    for warning in report.warnings:
        app.warn(warning)
    if app.json:
        output.print_json(vars(report) | {"warnings": app.warnings})
        return
    if report.init:
        output.say("Ran `memfiles init` first, which `memfiles init --remove` undoes:")
        say_changes(app, report.init.changes, removed=False)
        say_manual(app, report.init.manual)
        output.say()
    say_changes(app, report.changes, removed=remove)
    if not remove:
        _say_next_after_setup(app, report)
    elif any(not change.local for change in report.changes):
        output.say("\nCommit to unwire the team too. The notes and the git hook stay.")


def _say_next_after_setup(app: App, report: "SetupReport") -> None:
    changes = (*(report.init.changes if report.init else ()), *report.changes)
    shared = [change.file for change in changes if not change.local]
    tops = dict.fromkeys(STORE if file.startswith(f"{STORE}/") else file for file in shared)
    output.say("\nNext:")
    for step in report.todo:
        output.say(f"  {step}")
    steps = [("memfiles doctor", "check that it all works")]
    if tops:
        steps.append((f"git add {shlex.join(map(app.shown, tops))} && git commit", "share this with the team"))
    for typed, purpose in steps:
        output.say(f"  {output.bold(typed)}\n      {output.dim(purpose)}")


# `doctor`.


_STATUS_COLOURS = {"ok": "green", "warning": "yellow", "broken": "red"}
_MOST_IDS = 3


@command("doctor", example="memfiles doctor")
def doctor(app: App) -> int:
    """Say what is wired, what is broken, and how to fix it.

    Fires each wired hook, and shows the last pushes. Exits with 1 if something is broken.
    """
    report = app.memory.doctor()
    if app.json:
        output.print_json(vars(report) | {"warnings": app.warnings})
    else:
        _say_checks(report)
        _say_past(report)
        broken = sum(check.status == "broken" for check in report.checks)
        output.say(f"{output.count(broken, 'problem')} to fix." if broken else "Nothing is broken.")
    return 0 if report.ok else 1


def _say_checks(report: "DoctorReport") -> None:
    width = max(len(check.name) for check in report.checks)
    for host, checks in groupby(report.checks, lambda check: check.host):
        output.say(output.bold(host or "This clone"))
        for check in checks:
            status = click.style(check.status.ljust(7), fg=_STATUS_COLOURS[check.status])
            output.say(f"  {status}  {check.name:<{width}}  {_plain(check.message)}")
            if check.fix:
                output.say(f"{'':<{width + 13}}fix: {output.bold(_plain(check.fix))}")
        output.say()


def _say_past(report: "DoctorReport") -> None:
    if report.pushes:
        output.say(output.bold("Last pushes"))
        for push in report.pushes:
            more = len(push.ids) - _MOST_IDS
            ids = ", ".join(push.ids[:_MOST_IDS]) + (f" and {more} more" if more > 0 else "")
            output.say(f"  {output.dim(_plain(push.time))}  {_plain(f'{push.moment}: {push.why}')}")
            output.say(f"      {_plain(ids) or 'no notes'}")
        output.say()
    if report.failures:
        output.say(output.bold("Last hook failures"))
        for failure in report.failures:
            output.say(f"  {output.dim(_plain(failure.time))}  {_plain(failure.cause)}")
        output.say()


def _plain(text: str) -> str:
    """Prompts, commands and file names may hold what a terminal would act on."""
    return "".join(char if char.isprintable() else " " for char in text)


# `import`.


_MOST_NAMES = 3


@command("import", example="memfiles import --dry-run")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--dry-run", is_flag=True, help="List the notes that would be added, and write nothing.")
def import_(app: App, paths: tuple[str, ...], dry_run: bool) -> None:
    """Turn instruction files, ADRs and other stores into notes.

    With no PATH, it takes the repo's CLAUDE.md, AGENTS.md and GEMINI.md files, the rules of Claude Code,
    Cursor, Windsurf and Copilot, decision records and mulch stores. Name the JSON of `mnemos export` or
    `memfiles list --all --json` to import that. No source is changed, and nothing is added twice.
    """
    report = app.memory.import_([os.path.abspath(os.path.join(app.cwd, path)) for path in paths], dry_run=dry_run)
    for warning in report.warnings:
        app.warn(warning)
    if app.json:
        output.print_json({**vars(report), "warnings": app.warnings})
    elif not report.sources:
        output.say("Found nothing to import. To import a file that lies elsewhere, name it.")
    else:
        if dry_run:
            output.print_table(report.notes)
        else:
            for source in report.sources:
                if source.added:
                    output.say(f"{source.added:>6,}  {source.file}")
        output.say("\n" * bool(report.notes) + _outcome(report))
        for line in _advice(report) if report.notes else ():
            output.say(line)


def _outcome(report: "ImportReport") -> str:
    kinds = Counter(note.kind for note in report.notes).most_common()
    listed = ", ".join(count(number, kind).replace("memorys", "memories") for kind, number in kinds)
    added = f"{'Would add' if report.dry_run else 'Added'} {count(len(report.notes), 'note')}"
    parts = [f"{output.bold(added)} from {count(len(report.sources), 'file')}: {listed}." if kinds else "Nothing new."]
    parts += [f"Already there: {report.existing:,}."] * bool(report.existing)
    parts += [f"Skipped, with a warning: {report.skipped:,}."] * bool(report.skipped)
    return " ".join(parts)


def _advice(report: "ImportReport") -> list[str]:
    lines = [
        f"The sources come to about {report.source_tokens:,} tokens. The prewarm block comes to "
        f"{report.block_tokens:,} and holds {count(len(report.block_ids), 'note')}."
    ]
    if not report.block_ids:
        lines.append("It takes only rules for the whole repo; `memfiles edit ID --pin` puts any note in it.")
    lines.append("`memfiles search` and `memfiles why FILE` find the others.")
    if report.dry_run:
        return lines
    names = [source.file for source in report.sources if source.loaded and source.added]
    shown = ", ".join(names) if 0 < len(names) <= _MOST_NAMES else "the instruction files" if names else ""
    lines.append("\nNext, commit .memory/. The block is regenerated in that commit.")
    if shown:
        lines.append(f"Then {shown} can be trimmed of the rules that the block carries.")
        lines.append("Keep the rest until `memfiles setup` has wired your agents, which then get it as they need it.")
    elif any(source.format != "adr" for source in report.sources):
        lines.append("The sources are unchanged, and can be trimmed once no other tool reads them.")
    return lines
