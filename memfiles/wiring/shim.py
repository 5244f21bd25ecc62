"""Installing the git hook beside whatever hook is already there.

A hook may look at its own name and folder. So a shell script stays where it is and gets our lines at its top.
Any other hook keeps its name in a twin of the hooks folder, and a shim of ours runs it first.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from memfiles.errors import InvalidFileError
from memfiles.repo import files
from memfiles.wiring import command
from memfiles.wiring.plan import Change, Plan

HOOK = "pre-commit"
_LEGACY = "pre-commit.legacy"  # where `pre-commit install` moves the hook that it finds
_TWIN = "hooks.before-memfiles"

_BEGIN, _END = b"# memfiles:begin", b"# memfiles:end"
_OURS = re.compile(rb"^%s\b.*?^%s[^\n]*\n?" % (_BEGIN, _END), re.MULTILINE | re.DOTALL)
_SHELL = re.compile(rb"#![^\n]*[/ ](?:sh|bash|dash|ksh|zsh)(?:[ \t][^\n]*)?\n")
_SHEBANG = b"#!/bin/sh\n"
_RUN_EARLIER = f"""\
earlier_hook="$(dirname "$0")/../{_TWIN}/{HOOK}"
if [ -x "$earlier_hook" ]; then "$earlier_hook" "$@" || exit; fi
""".encode()


def find(folder: str) -> str | None:
    """The hook file that holds our lines."""
    paths = (os.path.join(folder, name) for name in (HOOK, _LEGACY))
    return next((path for path in paths if not os.path.islink(path) and _BEGIN in read(path)), None)


def read(path: str) -> bytes:
    return (files.read(path) or b"") if os.path.isfile(path) else b""


def install(plan: Plan, folder: str) -> bool:
    """False if there is no place to keep the hook that is already there."""
    path = find(folder) or os.path.join(folder, HOOK)
    old = read(path)
    runs = os.access(path, os.X_OK)
    if find(folder):
        start, end = _span(plan, path)
        if (new := old[:start] + _lines() + old[end:]) != old or not runs:
            _add(plan, "edited", path, "runs this installation of memfiles", partial(_write, path, new))
    elif not os.path.lexists(path):
        _add(
            plan,
            "added",
            path,
            "checks notes and updates the block",
            partial(_write, path, _SHEBANG + _lines()),
        )
    elif runs and not os.path.islink(path) and (shebang := _SHELL.match(old)):
        new = shebang[0] + _lines() + old[shebang.end() :]
        _add(plan, "edited", path, "runs memfiles, then what it ran before", partial(_write, path, new))
    elif os.path.lexists(_earlier(folder)) and not os.path.samestat(os.lstat(path), os.lstat(_earlier(folder))):
        return False
    else:
        _add(plan, "edited", path, f"runs your hook, now in {_TWIN}/, then memfiles", partial(_chain, folder))
    return True


def uninstall(plan: Plan, folder: str) -> None:
    path = find(folder)
    if path is None:
        return
    start, end = _span(plan, path)
    rest = read(path)[:start] + read(path)[end:]
    if rest == _SHEBANG + _RUN_EARLIER and os.path.lexists(_earlier(folder)):
        _add(plan, "edited", path, "is your own hook again", partial(_unchain, folder, path))
    elif rest in (_SHEBANG, _SHEBANG + _RUN_EARLIER):
        _add(plan, "deleted", path, "ran only memfiles", partial(files.remove, path))
    else:
        _add(plan, "edited", path, "no longer runs memfiles", partial(files.write, path, rest))


def _lines() -> bytes:
    return os.fsencode(f"""\
{_BEGIN.decode()} (`memfiles init --remove` takes these lines out)
{command.locate()}
if command -v "$memfiles_command" >/dev/null 2>&1 && ! "$memfiles_command" hook pre-commit "$0"; then
    # An installation too broken to give its version must not stop a commit.
    if "$memfiles_command" --version >/dev/null 2>&1; then exit 1; fi
fi
{_END.decode()}
""")


def _span(plan: Plan, path: str) -> tuple[int, int]:
    data = read(path)
    if match := _OURS.search(data):
        return match.span()
    line = data.count(b"\n", 0, data.index(_BEGIN)) + 1
    problem = f"`{_END.decode()}` is missing; put it back below the lines that run memfiles"
    raise InvalidFileError(plan.repo.relative(path), line, problem)


def _add(plan: Plan, change: str, path: str, what: str, step: Callable[[], None]) -> None:
    plan.add(Change(change, plan.repo.relative(path), what, local=True), path, step)


def _write(path: str, data: bytes) -> None:
    files.write(path, data, mode=None if os.access(path, os.X_OK) else 0o755)


def _earlier(folder: str) -> str:
    """As deep as the hook was, so that relative links and `../..` lead where they did."""
    return os.path.join(os.path.dirname(folder), _TWIN, HOOK)


def _chain(folder: str) -> None:
    path, twin = os.path.join(folder, HOOK), os.path.dirname(_earlier(folder))
    os.makedirs(twin, exist_ok=True)
    for name in os.listdir(folder):
        if name != HOOK and not name.endswith((".sample", files.TEMPORARY_SUFFIX)):
            _link(os.path.join(folder, name), os.path.join(twin, name))
    try:
        # With a second name, the hook goes on running if we are stopped before the shim takes its place.
        os.link(path, _earlier(folder), follow_symlinks=False)
    except FileExistsError:
        pass
    except (OSError, NotImplementedError):
        os.replace(path, _earlier(folder))
    _write(path, _SHEBANG + _RUN_EARLIER + _lines())


def _link(source: str, target: str) -> None:
    with suppress(OSError):  # Windows allows links only in developer mode
        os.symlink(os.path.relpath(source, os.path.dirname(target)), target, os.path.isdir(source))


def _unchain(folder: str, path: str) -> None:
    twin = os.path.dirname(_earlier(folder))
    os.replace(_earlier(folder), path)
    for entry in list(os.scandir(twin)):
        if entry.is_symlink():
            os.unlink(entry.path)
    if not os.listdir(twin):
        os.rmdir(twin)
