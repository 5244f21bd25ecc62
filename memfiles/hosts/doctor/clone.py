"""What every host depends on: the notes, git's hook and merge driver, and the installation."""

import subprocess
from collections.abc import Iterator

from memfiles.checks.run import run_checks
from memfiles.hosts.doctor.check import BROKEN, OK, WARNING, Check
from memfiles.hosts.install import command, git_hooks, instructions
from memfiles.hosts.install.plan import Plan
from memfiles.repo import git, state
from memfiles.store.snapshot import explain
from memfiles.store.store import Store

_INIT = "memfiles init"
_MOST_SHOWN = 3
_SECONDS = 30


def check_notes(store: Store) -> Iterator[Check]:
    count = len(store.worktree(with_packs=False).entries)
    findings = run_checks(store)
    errors = [finding for finding in findings if finding.severity == "error"]
    for error in errors[:_MOST_SHOWN]:
        yield Check("notes", BROKEN, f"{error.file}:{error.line}: {error.message}", "memfiles check")
    if len(errors) > _MOST_SHOWN:
        yield Check("notes", BROKEN, f"and {len(errors) - _MOST_SHOWN:,} more", "memfiles check")
    if not errors:
        yield Check("notes", OK, f"{count:,} can be read")
    for finding in findings:
        if finding.code == "prewarm" and finding.severity != "error":
            problem, _, fix = finding.message.partition("; ")
            yield Check("block", WARNING, f"{finding.file}: {problem}", fix)


def check_packs(store: Store) -> Iterator[Check]:
    pins = store.pins()
    for pin in pins:
        pack = store.pack(pin)
        if pack.missing:
            message = f"{pin.name} is left out, since this machine lacks its commit {pin.commit[:12]}"
            yield Check("packs", WARNING, message, "memfiles pack update --locked")
        elif pack.troubles:
            entry, troubles = next(iter(pack.troubles.items()))
            problem, _, fix = explain(entry.file, troubles[0]).partition("; ")
            yield Check("packs", WARNING, f"{pin.name} has {len(pack.troubles):,} left out, first {problem}", fix)
        else:
            yield Check("packs", OK, f"{pin.name} has {len(pack.active):,} in force")
    for pin in store.personal_pins():
        if pin not in pins and all((pin.name, pin.url) != (other.name, other.url) for other in pins):
            message = f"your own pack {pin.name} is left out, since this repo has one of that name"
            yield Check("packs", WARNING, message, f"rename yours in {state.personal_config()}")


def check_git_hook(store: Store) -> Iterator[Check]:
    plan = Plan(store.repo)
    step = git_hooks.install_hook(plan)
    if step:
        yield Check(
            "git-hook", BROKEN, f"not installed, because {step.reason}", f"{_INIT}, and add the lines that it prints"
        )
    elif plan.warnings:
        problem, _, fix = plan.warnings[0].partition("; ")
        yield Check("git-hook", BROKEN, problem, fix)
    elif plan.changes and not git_hooks.is_installed(store.repo):
        yield Check("git-hook", BROKEN, "not installed, so commits neither check notes nor update the block", _INIT)
    else:
        yield Check("git-hook", OK, "runs on each commit")


def check_merge_driver(store: Store) -> Iterator[Check]:
    holders = [instructions.resolve(store.repo, file) for file in store.config().files]
    if not holders:
        return
    unnamed = [file for file, driver in git.merge_drivers(store.repo, holders).items() if driver != "memfiles"]
    if not git_hooks.driver_is_defined(Plan(store.repo)):
        yield Check("merge-driver", BROKEN, "not defined in this clone, so blocks will conflict in merges", _INIT)
    elif unnamed:
        yield Check("merge-driver", BROKEN, f".gitattributes doesn't name it for {', '.join(unnamed)}", _INIT)
    else:
        yield Check("merge-driver", OK, "merges the block line by line")


def check_path() -> Iterator[Check]:
    if found := command.on_path():
        yield Check("path", OK, f"the agents' hooks run {found}")
    else:
        yield Check("path", BROKEN, "memfiles is not on the PATH, so the agents' hooks do nothing", command.path_fix())


def check_extra(store: Store) -> Iterator[Check]:
    """It is the installation on the PATH that the agents start, and that may not be this one."""
    found = command.on_path()
    if command.has_mcp() if not found or command.is_this_one(found) else _serves(found, store.repo.root):
        yield Check("mcp-extra", OK, "installed")
    else:
        yield Check("mcp-extra", BROKEN, "the MCP server can't start without the `mcp` extra", command.MCP_FIX)


def _serves(executable: str, root: str) -> bool:
    try:
        done = subprocess.run([executable, "mcp"], cwd=root, input=b"", capture_output=True, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
