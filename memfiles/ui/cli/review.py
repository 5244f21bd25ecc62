"""The commands that review the memory: `diff`, `log` and `check`.

Each imports its own part of the library, which the others can do without.
"""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

import click

from memfiles.checks.finding import Finding, fails, printable
from memfiles.repo import git
from memfiles.repo.text import encodable
from memfiles.ui.cli import output
from memfiles.ui.cli.app import App, command, complete_id

if TYPE_CHECKING:
    from memfiles.checks.diff.report import Item, Report, Row, Span, Text
    from memfiles.store.history import Logged

_SIGN_COLOURS = {"-": "red", "+": "green"}
# The marks of `git diff --word-diff`.
_WORD_MARKS = {"-": ("[-", "-]"), "+": ("{+", "+}")}
_CHANGE_COLOURS = {"added": "green", "retired": "red", "superseded": "red", "deleted": "red"}
_DETAIL_LEADS = {"superseded": " with", "moved": " from"}
# A move or an ending says itself that these fields changed.
_IMPLIED_FIELDS = ("file", "kind", "valid_until", "superseded_by", "reason")
_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "notice": "cyan"}


@command("diff", example="memfiles diff main...HEAD --markdown")
@click.argument("span", metavar="[RANGE]", required=False)
@click.argument("to", metavar="[B]", required=False)
@click.option("--markdown", is_flag=True, help="Print a comment for a pull request.")
def diff(app: App, span: str | None, to: str | None, markdown: bool) -> None:
    """Show what changed in memory, by meaning.

    RANGE is as for `git diff`: A, A B, A..B or A...B. Without one, the work tree is compared with HEAD.
    """
    from memfiles.checks.diff.comment import comment
    from memfiles.checks.diff.diff import review
    from memfiles.checks.diff.report import report

    if app.json:
        output.print_json(app.memory.diff(span, to))
        return
    found = report(review(app.store, span, to))
    if markdown:
        output.say(comment(found))
    elif found.sections:
        output.say(diff_text(found))
    else:
        output.remark("Nothing changed in memory.")


@command("log", example="memfiles log k3x9q")
@click.argument("reference", metavar="[ID]", required=False, shell_complete=complete_id)
def log(app: App, reference: str | None) -> None:
    """Tell who changed what, and when.

    With an ID, that note's story, across moves, merges and squashes. It may be a note that was deleted.
    """
    changes = app.memory.log(reference and app.reference(reference))
    if app.json:
        output.print_json({"changes": changes})
    elif changes:
        output.say(_log_text(changes))
    else:
        output.remark("Nothing has been committed yet.")


@command("check", example="memfiles check --base origin/main --strict")
@click.option("--staged", is_flag=True, help="Check what is staged, not the work tree.")
@click.option("--base", metavar="REV", help="Hold the lines added since REV against the code guards.")
@click.option("--fix", is_flag=True, help="Follow renames, repair links and refresh the prewarm block.")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
def check(app: App, staged: bool, base: str | None, fix: bool, strict: bool) -> int:
    """Find notes that are broken, unsafe or out of date, and code that breaks a guard.

    Errors exit 1.
    """
    from memfiles.checks.run import lacks_history, run_fixes

    if staged:
        app.stay_in_own_repo()
    fixed = run_fixes(app.store, staged=staged, base=base) if fix else []
    findings = app.memory.check(staged=staged, base=base)
    if not app.json:
        _say_findings(findings, fixed)
    elif fix:
        output.print_json({"findings": findings, "fixed": fixed})
    else:
        output.print_json({"findings": findings})
    if lacks_history(app.store, staged=staged):
        output.remark("This clone is shallow, so notes may be stale without a finding; run `git fetch --unshallow`.")
    if fixed and staged:
        output.remark("The fixes are in the work tree; stage them with `git add`.")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        # The runner reads both streams, and stdout may be promised to JSON.
        for finding in findings:
            click.echo(_annotation(finding), err=app.json)
    return int(any(fails(finding, strict=strict) for finding in findings))


# What `diff` says


def diff_text(report: Report) -> str:
    """Return a diff with its changed words in colour on a terminal, and between marks in a pipe."""
    from memfiles.notes.gate import scan

    in_colour = output.has_colour(sys.stdout)
    lines = [f"{report.summary}, from {report.range.replace('`', '')}."]
    for section in report.sections:
        bullet = "!" if section.urgent else "*"
        heading = click.style(section.heading, bold=True, fg="yellow" if section.urgent else None)
        lines += ["", heading]
        if section.remark:
            lines.append(f"  {output.dim(section.remark)}")
        for item in section.items:
            lines += _item_lines(item, bullet, in_colour)
    text = "\n".join(lines)
    if in_colour:
        return text
    # Each piece has passed the gate. A pipe may lead to a model, so there the whole passes it too.
    return scan.defuse(click.unstyle(text))


def _item_lines(item: Item, bullet: str, in_colour: bool) -> Iterator[str]:
    title = output.bold(item.title) if item.rows else item.title
    if item.about:
        title += output.dim(f" ({item.about.replace('`', '')})")
    yield f"  {bullet} {title}"
    width = max((len(row.label) for row in item.rows), default=0)
    for row in item.rows:
        label = row.label
        for line in _row_lines(row, in_colour):
            yield f"      {output.dim(label.ljust(width))} {line}"
            label = ""


def _row_lines(row: Row, in_colour: bool) -> list[str]:
    if row.old is None or row.old == row.new:
        return _signed_lines(row.new, " ", in_colour)
    return _signed_lines(row.old, "-", in_colour) + _signed_lines(row.new, "+", in_colour)


def _signed_lines(text: Text, sign: str, in_colour: bool) -> list[str]:
    """Return the lines of a text that aren't blank, each after the sign."""
    show = _coloured if in_colour else _marked
    shown = "".join(show(span, sign) for span in text)
    margin = click.style(sign, fg=_SIGN_COLOURS.get(sign))
    return [f"{margin} {line}" for line in shown.split("\n") if line.strip()]


def _coloured(span: Span, sign: str) -> str:
    # Line by line, or the style would spill into the margin.
    lines = []
    for line in span.text.split("\n"):
        styled = click.style(line, fg=_SIGN_COLOURS.get(sign), reverse=span.changed)
        lines.append(styled if line else "")
    return "\n".join(lines)


def _marked(span: Span, sign: str) -> str:
    if span.changed and sign in _WORD_MARKS:
        start, end = _WORD_MARKS[sign]
        return f"{start}{span.text}{end}"
    return span.text


# What `log` says


def _log_text(changes: Sequence[Logged]) -> str:
    """Return a line for each commit, and below it one for each of its changes."""
    lines = []
    for (time, author, commit), of_commit in groupby(changes, attrgetter("time", "author", "commit")):
        lines.append(f"{time[:10]} {output.bold(author)} {output.dim(git.abbreviated(commit))}")
        for change in of_commit:
            verb = click.style(change.change, fg=_CHANGE_COLOURS.get(change.change, "yellow"))
            note = f'{change.kind} "{change.title}" [{printable(change.id)}]'
            lines.append(f"  {verb} {note}{_log_detail(change)}")
    return "\n".join(lines)


def _log_detail(change: Logged) -> str:
    """Return what follows a change's note: its detail, and the fields that changed."""
    if change.change == "edited" and not change.detail:
        return f": changed {_field_names(change.fields)}" if change.fields else ""
    text = ""
    if change.detail:
        lead = _DETAIL_LEADS.get(change.change, ":")
        text = f"{lead} {change.detail}"
    others = [name for name in change.fields if name not in _IMPLIED_FIELDS]
    if others:
        text += f", and changed {_field_names(others)}"
    return text


def _field_names(fields: Sequence[str]) -> str:
    return ", ".join(fields).replace("_", " ")


# What `check` says


def _say_findings(findings: list[Finding], fixed: list[Finding]) -> None:
    for finding in fixed:
        _say_finding(finding, "fixed", "green")
    for finding in findings:
        _say_finding(finding, finding.severity, _SEVERITY_COLOURS[finding.severity])
    if fixed:
        left = _severity_counts(findings) if findings else "none"
        output.remark(f"Fixed {output.count(len(fixed), 'problem')}. Left: {left}.")
    elif findings:
        output.remark(f"{_severity_counts(findings)}.")
    else:
        output.remark("No problems found.")


def _say_finding(finding: Finding, label: str, colour: str) -> None:
    """Print a finding with a label in place of its severity."""
    labelled = replace(finding, severity=click.style(label, fg=colour))
    output.say(str(labelled))


def _severity_counts(findings: list[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    named = ["error", "warning"]
    if counts["notice"]:
        named.append("notice")
    return ", ".join(output.count(counts[severity], severity) for severity in named)


def _annotation(finding: Finding) -> str:
    """Return a finding as a workflow command of GitHub Actions."""
    file = _escaped(finding.file).replace(":", "%3A").replace(",", "%2C")
    place = f"file={file},line={finding.line},title=memfiles {finding.code}"
    return f"::{finding.severity} {place}::{_escaped(finding.message)}"


def _escaped(text: str) -> str:
    """Return a text as a workflow command can hold it: on one line, and as valid UTF-8."""
    escaped = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    return encodable(escaped)
