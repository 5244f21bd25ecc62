"""The checks of what every host depends on: the notes, git's hook and merge driver, and the installation."""

import subprocess
from collections.abc import Iterator

from memfiles.checks.run import run_checks
from memfiles.hosts import instructions
from memfiles.hosts.doctor.check import HOOK_SECONDS, Check
from memfiles.hosts.host import BROKEN, OK, WARNING
from memfiles.hosts.install import command, git_hooks
from memfiles.hosts.install.plan import InstallPlan
from memfiles.notes.config import EDITION, EDITION_ADVICE
from memfiles.repo import git, state
from memfiles.repo.location import Repo
from memfiles.search.models import language_model
from memfiles.store.snapshot import explain
from memfiles.store.store import Store

_INIT = "memfiles init"
_MOST_ERRORS_SHOWN = 3


def check_notes(store: Store) -> Iterator[Check]:
    """Report the errors that `check` finds, and a block that is out of date."""
    count = len(store.worktree(with_packs=False).entries)
    findings = run_checks(store)
    errors = [finding for finding in findings if finding.severity == "error"]
    for error in errors[:_MOST_ERRORS_SHOWN]:
        yield Check("notes", BROKEN, f"{error.file}:{error.line}: {error.message}", "memfiles check")
    if len(errors) > _MOST_ERRORS_SHOWN:
        yield Check("notes", BROKEN, f"and {len(errors) - _MOST_ERRORS_SHOWN:,} more", "memfiles check")
    if not errors:
        yield Check("notes", OK, f"{count:,} can be read")
    for finding in findings:
        if finding.code == "prewarm" and finding.severity != "error":
            yield Check("block", WARNING, f"{finding.file}: {finding.message}")


def check_edition(store: Store) -> Iterator[Check]:
    """Say what a newer edition would turn on. To stay without it is no fault."""
    if store.config().edition < EDITION:
        yield Check("edition", OK, EDITION_ADVICE)


def check_packs(store: Store) -> Iterator[Check]:
    """Report each pack, and what is left out of it."""
    pins = store.pins()
    for pin in pins:
        pack = store.pack(pin)
        if pack.missing:
            message = f"{pin.name} is left out, since this machine lacks its commit {git.abbreviated(pin.commit)}"
            yield Check("packs", WARNING, message, "memfiles pack update --locked")
        elif pack.troubles:
            entry, troubles = next(iter(pack.troubles.items()))
            first = explain(entry.file, troubles[0])
            yield Check("packs", WARNING, f"{pin.name} has {len(pack.troubles):,} left out, first {first}")
        else:
            yield Check("packs", OK, f"{pin.name} has {len(pack.active):,} in force")
    in_use = {(pin.name, pin.url) for pin in pins}
    for pin in store.personal_pins():
        if (pin.name, pin.url) not in in_use:
            message = f"your own pack {pin.name} is left out, since this repo has one of that name"
            yield Check("packs", WARNING, message, f"rename yours in {state.personal_config()}")


def check_llm(store: Store) -> Iterator[Check]:
    """Report the language model, without calling its server. A wrong setting raises, as it does for a command."""
    chat = language_model(store.repo)
    if not chat:
        return
    message = f"set to {chat.model} at {chat.server.url}"
    if not chat.on_this_machine:
        message += ", which gets no private notes"
    yield Check("llm", OK, message)


def check_git_hook(store: Store) -> Iterator[Check]:
    """Report the git hook, by what `init` would have to do for it."""
    off = git_hooks.why_hooks_are_off(store.repo)
    if off:
        yield Check("git-hook", BROKEN, off, git_hooks.HOOKS_OFF_FIX)
        return
    plan = InstallPlan(store.repo)
    step = git_hooks.install_hook(plan)
    if step:
        fix = f"{_INIT}, and add the lines that it prints"
        yield Check("git-hook", BROKEN, f"not installed, because {step.reason}", fix)
    elif plan.changes and not git_hooks.is_installed(store.repo):
        yield Check("git-hook", BROKEN, "not installed, so commits neither check notes nor update the block", _INIT)
    else:
        yield Check("git-hook", OK, "runs on each commit")


def check_merge_driver(store: Store) -> Iterator[Check]:
    """Report whether git would merge each file that holds a block with our driver."""
    holders = [instructions.resolve(store.repo, file) for file in store.config().files]
    if not holders:
        return
    drivers = git.merge_drivers(store.repo, holders)
    unnamed = [file for file, driver in drivers.items() if driver != "memfiles"]
    if not git_hooks.driver_is_defined(store.repo):
        yield Check("merge-driver", BROKEN, "not defined in this clone, so blocks will conflict in merges", _INIT)
    elif unnamed:
        yield Check("merge-driver", BROKEN, f".gitattributes doesn't name it for {', '.join(unnamed)}", _INIT)
    else:
        yield Check("merge-driver", OK, "merges the block line by line")


def check_path() -> Check:
    found = command.on_path()
    if found:
        return Check("path", OK, f"the agents' hooks run {found}")
    return Check("path", BROKEN, "memfiles is not on the PATH, so the agents' hooks do nothing", command.path_fix())


def check_mcp_extra(repo: Repo) -> Check:
    """Report on the installation on the PATH, which the agents start, and which may not be this one."""
    found = command.on_path()
    can_serve = command.has_mcp()
    if found and not command.is_this_one(found):
        can_serve = _serves_mcp(found, repo.root)
    if can_serve:
        return Check("mcp-extra", OK, "installed")
    return Check("mcp-extra", BROKEN, "the MCP server can't start without the `mcp` extra", command.MCP_FIX)


def _serves_mcp(executable: str, root: str) -> bool:
    try:
        done = subprocess.run([executable, "mcp"], cwd=root, input=b"", capture_output=True, timeout=HOOK_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
