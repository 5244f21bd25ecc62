"""`consolidate`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from memfiles.cli import output
from memfiles.cli.app import App, command

if TYPE_CHECKING:
    from memfiles.consolidation.run import Consolidation, Step

_TITLE_CHARACTERS = 90
_MOST_SHOWN = 40


@command("consolidate", example="memfiles consolidate --apply")
@click.option("--apply", is_flag=True, help="Make the changes, and leave them as a diff to review.")
def consolidate(app: App, apply: bool) -> None:
    """Merge twins, link neighbours, and make skills and reflections.

    It prints a plan, with the reason for each step. Nothing is deleted, and a note with uncommitted edits is left
    alone. What comes from private sessions becomes a draft, for `memfiles review`.
    """
    result = app.memory.consolidate(apply=apply)
    if app.json:
        return output.print_json(result)
    if lines := list(_lines(result)):
        output.say("\n".join(lines).rstrip())
    if not result.changes:
        return output.remark(f"There is nothing {'else ' * bool(result.contradictions)}to change.")
    tokens = f": {result.tokens_in:,} tokens in, {result.tokens_out:,} out" if result.tokens_in else ""
    output.say(f"\n{output.count(len(result.changes), 'change')}{tokens}.")
    if not apply:
        return output.remark("Nothing was written. To make these changes, run `memfiles consolidate --apply`.")
    drafts = ", and the drafts with `memfiles review`" * any(_group(step) == "Drafts" for step in result.changes)
    return output.remark(f"Look the changes over with `memfiles diff`{drafts}.")


def _lines(result: "Consolidation") -> Iterator[str]:
    groups: dict[str, list[str]] = {name: [] for name in ("Added", "Superseded", "Retired", "Edited", "Drafts")}
    for step in result.changes:
        fields = f" ({', '.join(step.fields)})" if step.change == "edited" else ""
        note = f"  {step.kind} {_title(step.title)} {output.dim(f'[{step.id}]')}"
        groups[_group(step)].append(f"{note}\n    {step.reason}{fields}")
    groups["Contradictions, for you to settle"] = [
        "".join(
            f"  {_title(title)} {output.dim(f'[{name}]')}\n" for name, title in zip(pair.ids, pair.titles, strict=True)
        )
        + f"    {pair.reason}; if the newer holds, run `memfiles edit {pair.ids[1]} --supersedes {pair.ids[0]}`"
        for pair in result.contradictions
    ]
    for name, items in groups.items():
        if items:
            more = [f"  and {len(items) - _MOST_SHOWN:,} more, which --json lists"] * (len(items) > _MOST_SHOWN)
            yield from (output.bold(f"{name} ({len(items):,})"), *items[:_MOST_SHOWN], *more, "")


def _group(step: "Step") -> str:
    from memfiles.consolidation.run import DRAFT

    return "Drafts" if step.reason.startswith(DRAFT) else step.change.capitalize()


def _title(title: str) -> str:
    return f'"{title}"' if len(title) <= _TITLE_CHARACTERS else f'"{title[: _TITLE_CHARACTERS - 1].rstrip()}…"'
