"""`diff`."""

import itertools
import os
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from memfiles.checks.diff.report import Item, Report, Text
from memfiles.notes.gate import scan
from memfiles.store.history import Logged
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, command, complete_id

if TYPE_CHECKING:
    from memfiles.checks.finding import Finding


@command("diff", example="memfiles diff main...HEAD --markdown")
@click.argument("span", metavar="[RANGE]", required=False)
@click.option("--markdown", is_flag=True, help="Print a comment for a pull request.")
def diff(app: App, span: str | None, markdown: bool) -> None:
    """Show what changed in memory, by meaning.

    RANGE is as for `git diff`: A, A..B or A...B. Without one, the work tree is compared with HEAD.
    """

    from memfiles.checks.diff.comment import comment
    from memfiles.checks.diff.diff import review
    from memfiles.checks.diff.report import report

    if app.json:
        return output.print_json(app.memory.diff(span))
    found = report(review(app.store, span))
    if markdown:
        return output.say(comment(found))
    return output.say(as_text(found)) if found.sections else output.remark("Nothing changed in memory.")


# `log`.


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


# `check`.


_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "notice": "cyan"}


@command("check", example="memfiles check --base origin/main --strict")
@click.option("--staged", is_flag=True, help="Check what is staged, not the work tree.")
@click.option("--base", metavar="REV", help="Hold the lines added since REV against the code guards.")
@click.option("--fix", is_flag=True, help="Follow renames, repair links and refresh the prewarm block.")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
def check(app: App, staged: bool, base: str | None, fix: bool, strict: bool) -> int:
    """Find notes that are broken, unsafe or out of date, and code that breaks a guard.

    Errors exit 1.
    """
    from memfiles.checks.finding import fails
    from memfiles.checks.run import lacks_history, run_fixes

    fixed = run_fixes(app.store, staged=staged, base=base) if fix else []
    findings = app.memory.check(staged=staged, base=base)
    if app.json:
        output.print_json({"findings": findings} | ({"fixed": fixed} if fix else {}))
    else:
        _print(findings, fixed)
    if lacks_history(app.store, staged=staged):
        output.remark("This clone is shallow, so notes may be stale without a finding; run `git fetch --unshallow`.")
    if fixed and staged:
        output.remark("The fixes are in the work tree; stage them with `git add`.")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        # The runner reads both streams, and stdout may be promised to JSON.
        for finding in findings:
            click.echo(_annotation(finding), err=app.json)
    return int(any(fails(finding, strict=strict) for finding in findings))


def _print(findings: list["Finding"], fixed: list["Finding"]) -> None:
    for finding in fixed:
        output.say(_labelled(finding, click.style("fixed", fg="green")))
    for finding in findings:
        label = click.style(finding.severity, fg=_SEVERITY_COLOURS[finding.severity])
        output.say(_labelled(finding, label))
    counts = Counter(finding.severity for finding in findings)
    named = ["error", "warning", "notice"] if counts["notice"] else ["error", "warning"]
    left = ", ".join(output.count(counts[severity], severity) for severity in named) + "."
    if fixed:
        output.remark(f"Fixed {output.count(len(fixed), 'problem')}. Left: {left if findings else 'none.'}")
    else:
        output.remark(left if findings else "No problems found.")


def _labelled(finding: "Finding", label: str) -> str:
    return str(finding).replace(f": {finding.severity}: ", f": {label}: ", 1)


def _annotation(finding: "Finding") -> str:
    """A workflow command of GitHub Actions."""
    file = _escaped(finding.file).replace(":", "%3A").replace(",", "%2C")
    place = f"file={file},line={finding.line},title=memfiles {finding.code}"
    return f"::{finding.severity} {place}::{_escaped(finding.message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").encode(errors="replace").decode()


# The memory diff on a terminal, in colour, or in a pipe, with the marks of `git diff --word-diff`.


_STYLES = {"-": ("red", "[-", "-]"), "+": ("green", "{+", "+}")}


def as_text(report: Report) -> str:
    colour = output.colour(sys.stdout)
    lines = [f"{report.summary}, from {report.range.replace('`', '')}."]
    for section in report.sections:
        lines += ["", click.style(section.heading, bold=True, fg="yellow" if section.urgent else None)]
        lines += [f"  {output.dim(section.remark)}"] * bool(section.remark)
        lines += [line for item in section.items for line in _item(item, "!" if section.urgent else "*", colour)]
    text = "\n".join(lines)
    # Each piece has passed the gate. A pipe may lead to a model, so there the whole passes it too.
    return text if colour else scan.defuse(click.unstyle(text))


def _item(item: Item, bullet: str, colour: bool) -> Iterator[str]:
    about = output.dim(f" ({item.about.replace('`', '')})") if item.about else ""
    yield f"  {bullet} {output.bold(item.title) if item.rows else item.title}{about}"
    width = max((len(row.label) for row in item.rows), default=0)
    for row in item.rows:
        same = row.old is None or row.old == row.new
        label = row.label
        for sign, text in [(" ", row.new)] if same else [("-", row.old or []), ("+", row.new)]:
            for line in _lines(text, sign, colour):
                yield f"      {output.dim(label.ljust(width))} {line}"
                label = ""


def _lines(text: Text, sign: str, colour: bool) -> list[str]:
    shade, start, end = _STYLES.get(sign, (None, "", ""))
    done = ""
    for span in text:
        if colour:
            # Line by line, or the style would spill into the margin.
            styled = (line and click.style(line, fg=shade, reverse=span.changed) for line in span.text.split("\n"))
            done += "\n".join(styled)
        else:
            done += f"{start}{span.text}{end}" if span.changed else span.text
    return [f"{click.style(sign, fg=shade)} {line}" for line in done.split("\n") if line.strip()]
