"""Deciding whether the hooks folder is ours to change, and what to tell the user when it is not."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from memfiles.errors import InvalidFileError
from memfiles.hosts.install import command
from memfiles.hosts.install.plan import Change, Plan, append_line, drop_lines
from memfiles.repo import files, git
from memfiles.repo.location import Repo

# Installing the git hook beside whatever hook is already there.
#
# A hook may look at its own name and folder. So a shell script stays where it is and gets our lines at its top.
# Any other hook keeps its name in a twin of the hooks folder, and a shim of ours runs it first.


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


def install_shim(plan: Plan, folder: str) -> bool:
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


def uninstall_shim(plan: Plan, folder: str) -> None:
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


_CALL = "memfiles hook pre-commit"
_SHELL_LINE = f"if command -v memfiles >/dev/null 2>&1; then {_CALL} || exit 1; fi"
_FRAMEWORK_LINES = """\
- repo: local
  hooks:
    - id: memfiles
      name: memfiles
      entry: sh -c '! command -v memfiles >/dev/null || memfiles hook pre-commit'
      language: system
      pass_filenames: false
      always_run: true
      stages: [pre-commit]"""
_LEFTHOOK_LINES = f"""\
pre-commit:
  commands:
    memfiles:
      run: {_SHELL_LINE}"""
_OVERCOMMIT_LINES = f"""\
PreCommit:
  Memfiles:
    enabled: true
    command: ['sh', '-c', '{_SHELL_LINE}']"""

# The manager, what gives away a hook that it generated, its config, and the lines for that.
_MANAGERS = (
    ("pre-commit", rb"generated by (?:pre-commit|prek)", ".pre-commit-config.yaml", _FRAMEWORK_LINES),
    ("lefthook", rb"call_lefthook|LEFTHOOK_", "lefthook.yml", _LEFTHOOK_LINES),
    ("overcommit", rb"OVERCOMMIT_DISABLE", ".overcommit.yml", _OVERCOMMIT_LINES),
    ("husky", rb"(?m)^# husky$", "package.json", f'"husky": {{"hooks": {{"pre-commit": "{_SHELL_LINE}"}}}}'),
    ("simple-git-hooks", rb"SKIP_SIMPLE_GIT_HOOKS", "package.json", f'"pre-commit": "{_SHELL_LINE}"'),
)


@dataclass(frozen=True)
class ManualStep:
    """Lines for the user to add to `file`, and why `init` did not. `place` says where in the file."""

    reason: str
    file: str
    lines: str
    place: str = "near the top"


def install_hook(plan: Plan) -> ManualStep | None:
    folder = git.hooks_dir(plan.repo)
    if os.path.exists(folder) and not os.path.isdir(folder):
        plan.warnings.append(f"git hooks are off, as {folder} is no folder; unset core.hooksPath and run init again")
        return None
    step = _foreign(plan.repo, folder)
    if step is None and not install_shim(plan, folder):
        file = plan.repo.relative(os.path.join(folder, HOOK))
        step = ManualStep("another tool replaced the hook that memfiles installed", file, _SHELL_LINE)
    return None if step is None or _calls_us(plan.repo, step.file) else step


def is_installed(repo: Repo) -> bool:
    """Whether git will run our lines, whichever installation wrote them."""
    path = find(git.hooks_dir(repo))
    return bool(path and os.access(path, os.X_OK))


def uninstall_hook(plan: Plan) -> None:
    folder = git.hooks_dir(plan.repo)
    # The hook may have been installed before `core.hooksPath` was set.
    for own in {folder, os.path.realpath(os.path.join(plan.repo.common_dir, "hooks"))}:
        if _is_own(plan.repo, own):
            uninstall_shim(plan, own)
    step = _foreign(plan.repo, folder)
    for file in sorted({".pre-commit-config.yaml", *([step.file] if step else [])}):
        if _calls_us(plan.repo, file):
            plan.warnings.append(f"{file} still runs memfiles; take those lines out by hand")


def _is_own(repo: Repo, folder: str) -> bool:
    return folder.startswith(os.path.realpath(repo.common_dir) + os.sep)


def _foreign(repo: Repo, folder: str) -> ManualStep | None:
    own = _is_own(repo, folder)
    if own and find(folder):
        return None
    path = os.path.join(folder, HOOK)
    hook = read(path)
    for name, signature, config, lines in _MANAGERS:
        if re.search(signature, hook):
            return ManualStep(f"{name} manages this repo's hooks", config, lines, "among its hooks")
    file = repo.relative(path)
    if own:
        return ManualStep("", file, "") if _calls_us(repo, file) else None
    if file.endswith(f".husky/_/{HOOK}"):
        return ManualStep("husky manages this repo's hooks", file.replace("/_/", "/"), _SHELL_LINE)
    if file.startswith("../") or os.path.isabs(file):
        reason, file = "the hooks folder may be shared with other repos", path
    else:
        reason = "the hooks folder is in the work tree"
    if hook:
        return ManualStep(reason, file, _SHELL_LINE)
    return ManualStep(reason, file, f"#!/bin/sh\n{_SHELL_LINE}", "as a new, executable file")


def _calls_us(repo: Repo, file: str) -> bool:
    pattern = rb"(?m)^[^#\n]*memfiles(?: hook pre(?:-commit|warm)|-prewarm)"
    return bool(re.search(pattern, read(repo.path(file))))


# The merge driver: `.gitattributes` names it for everyone, and each clone's config defines it.


_ATTRIBUTES = ".gitattributes"
_ATTRIBUTE = " merge=memfiles"
_SECTION = "merge.memfiles"


def driver_is_named(plan: Plan) -> bool:
    return _ATTRIBUTE in (_attributes(plan) or "")


def driver_is_defined(plan: Plan) -> bool:
    return bool(_defined(plan))


def register_driver(plan: Plan, block_files: Sequence[str]) -> None:
    text = _attributes(plan)
    if text is None:
        plan.warnings.append(f"{_ATTRIBUTES} is a link, which git ignores; blocks will be merged as text")
    elif missing := [file for file in block_files if _pattern(file) + _ATTRIBUTE not in text]:
        for file in missing:
            text = append_line(text, _pattern(file) + _ATTRIBUTE, gap=False)
        plan.put(_ATTRIBUTES, _encoded(text), "has git merge the block line by line")


def define_driver(plan: Plan) -> None:
    if _defined(plan) != (driver := _driver()):
        _configure(plan, "defines the merge driver", partial(git.set_config, plan.repo, f"{_SECTION}.driver", driver))


def unregister_driver(plan: Plan) -> None:
    if driver_is_named(plan):
        text = drop_lines(_attributes(plan) or "", lambda line: line.endswith(_ATTRIBUTE), gap=False)
        plan.put(_ATTRIBUTES, _encoded(text) or None, "no longer names the merge driver")
    if _defined(plan):
        _configure(plan, "no longer defines the merge driver", partial(git.remove_config_section, plan.repo, _SECTION))


def forget_merged_file(plan: Plan, file: str) -> None:
    """Stop naming the driver for one file."""
    if driver_is_named(plan):
        text = drop_lines(_attributes(plan) or "", (_pattern(file) + _ATTRIBUTE).__eq__, gap=False)
        plan.put(_ATTRIBUTES, _encoded(text) or None, f"no longer names the merge driver for {file}")


def _driver() -> str:
    # Git takes any failure for a conflict and keeps our side alone, so first make sure that memfiles runs.
    return (
        f"{command.locate().replace('%', '%%')}; "
        'if "$memfiles_command" --version >/dev/null 2>&1; then "$memfiles_command" hook merge %O %A %B %L; '
        "else git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B; fi"
    )


def _defined(plan: Plan) -> str | None:
    return git.config_value(plan.repo, f"{_SECTION}.driver", local=True)


def _configure(plan: Plan, what: str, step: Callable[[], None]) -> None:
    path = os.path.join(plan.repo.common_dir, "config")
    change = Change("edited", plan.repo.relative(path), what, local=True)
    plan.add(change, path, step)


def _attributes(plan: Plan) -> str | None:
    """The file's text in whatever encoding it has, or None if it is a link."""
    if os.path.islink(plan.repo.path(_ATTRIBUTES)):
        return None
    return (plan.read(_ATTRIBUTES) or b"").decode("utf-8", "surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _pattern(file: str) -> str:
    return "/" + re.sub(r"\s", "[[:space:]]", re.sub(r"[*?\[\\]", r"\\\g<0>", file))
