"""The merge driver: `.gitattributes` names it for everyone, and each clone's config defines it."""

import os
import re
from collections.abc import Sequence
from functools import partial

from memfiles.repo import git
from memfiles.wiring import command, lines
from memfiles.wiring.plan import Change, Plan

_ATTRIBUTES = ".gitattributes"
_ATTRIBUTE = " merge=memfiles"
_SECTION = "merge.memfiles"


def is_named(plan: Plan) -> bool:
    return _ATTRIBUTE in (_attributes(plan) or "")


def is_defined(plan: Plan) -> bool:
    return bool(_defined(plan))


def register(plan: Plan, block_files: Sequence[str]) -> None:
    text = _attributes(plan)
    if text is None:
        plan.warnings.append(f"{_ATTRIBUTES} is a link, which git ignores; blocks will be merged as text")
    elif missing := [file for file in block_files if _pattern(file) + _ATTRIBUTE not in text]:
        for file in missing:
            text = lines.append(text, _pattern(file) + _ATTRIBUTE, gap=False)
        plan.put(_ATTRIBUTES, _encoded(text), "has git merge the block line by line")


def define(plan: Plan) -> None:
    if _defined(plan) != (driver := _driver()):
        _configure(plan, "defines the merge driver", f"{_SECTION}.driver", driver)


def unregister(plan: Plan) -> None:
    if is_named(plan):
        text = lines.drop(_attributes(plan) or "", lambda line: line.endswith(_ATTRIBUTE), gap=False)
        plan.put(_ATTRIBUTES, _encoded(text) or None, "no longer names the merge driver")
    if _defined(plan):
        _configure(plan, "no longer defines the merge driver", "--remove-section", _SECTION)


def forget(plan: Plan, file: str) -> None:
    """Stop naming the driver for one file."""
    if is_named(plan):
        text = lines.drop(_attributes(plan) or "", (_pattern(file) + _ATTRIBUTE).__eq__, gap=False)
        plan.put(_ATTRIBUTES, _encoded(text) or None, f"no longer names the merge driver for {file}")


def _driver() -> str:
    # Git takes any failure for a conflict and keeps our side alone, so first make sure that memfiles runs.
    return (
        f"{command.locate().replace('%', '%%')}; "
        'if "$memfiles_command" --version >/dev/null 2>&1; then "$memfiles_command" hook merge %O %A %B %L; '
        "else git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B; fi"
    )


def _defined(plan: Plan) -> str | None:
    return git.line(plan.repo, "config", "--local", "--get", f"{_SECTION}.driver")


def _configure(plan: Plan, what: str, *args: str) -> None:
    path = os.path.join(plan.repo.common_dir, "config")
    change = Change("edited", plan.repo.relative(path), what, local=True)
    plan.add(change, path, partial(git.run, plan.repo, "config", "--local", *args))


def _attributes(plan: Plan) -> str | None:
    """The file's text in whatever encoding it has, or None if it is a link."""
    if os.path.islink(plan.repo.path(_ATTRIBUTES)):
        return None
    return (plan.read(_ATTRIBUTES) or b"").decode("utf-8", "surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _pattern(file: str) -> str:
    return "/" + re.sub(r"\s", "[[:space:]]", re.sub(r"[*?\[\\]", r"\\\g<0>", file))
