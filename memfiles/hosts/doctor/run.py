"""`memfiles doctor`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from memfiles.hosts.doctor import agents, clone, trust
from memfiles.hosts.doctor.check import BROKEN, OK, WARNING, Check, gathered
from memfiles.hosts.install import table
from memfiles.hosts.install.agent import Agent
from memfiles.push.journal import recent_pushes
from memfiles.repo import state
from memfiles.store.store import Store

_OF_THE_CLONE = {
    "notes": clone.check_notes,
    "packs": clone.check_packs,
    "llm": agents.check_llm,
    "git-hook": clone.check_git_hook,
    "merge-driver": clone.check_merge_driver,
}
# The rules come after the hooks, which refresh them.
_OF_A_HOST = {
    "hooks": agents.check_hooks,
    "switch": agents.check_switches,
    "trust": trust.check_trust,
    "block": agents.check_block,
    "mcp": agents.check_server,
    "skill": agents.check_skill,
    "rules": agents.check_rules,
}
_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class Push:
    """Notes that a hook gave to an agent."""

    time: str
    session: str
    moment: str
    ids: tuple[str, ...]
    why: str


@dataclass(frozen=True)
class Failure:
    time: str
    cause: str


@dataclass(frozen=True)
class DoctorReport:
    """`ok` is false if any check is broken. `hosts` are the wired ones. Pushes and failures come newest first."""

    ok: bool
    hosts: tuple[str, ...]
    checks: tuple[Check, ...]
    pushes: tuple[Push, ...]
    failures: tuple[Failure, ...]


def doctor(store: Store) -> DoctorReport:
    wired = table.wired(store.repo)
    pushes: list[Push] = []
    failed: list[Failure] = []
    with suppress(OSError):
        failed = [
            Failure(*line.partition(" ")[::2]) for line in state.recent_failures(store.repo)[::-1][:_FAILURES_SHOWN]
        ]
        pushes = [_push(record) for record in recent_pushes(store.repo)]
    checks = tuple(_once(_checks(store, wired)))
    ok = all(check.status != BROKEN for check in checks)
    return DoctorReport(ok, tuple(agent.name for agent in wired), checks, tuple(pushes), tuple(failed))


def _checks(store: Store, wired: list[Agent]) -> Iterator[Check]:
    if store.repo.has_store:
        for name, of_the_clone in _OF_THE_CLONE.items():
            yield from gathered(name, of_the_clone(store))
    else:
        yield Check("notes", BROKEN, "this repo has no .memory/ yet", "memfiles init")
    if not wired:
        yield Check("hooks", WARNING, "no agent is wired", f"memfiles setup {'|'.join(table.AGENTS)}")
        return
    found = [
        check
        for agent in wired
        for name, of_a_host in _OF_A_HOST.items()
        for check in gathered(name, of_a_host(store, agent), agent.name)
    ]
    yield from clone.check_path()
    if any(check.name == "mcp" and check.status == OK for check in found):
        yield from clone.check_extra(store)
    yield from found


def _once(checks: Iterator[Check]) -> Iterator[Check]:
    """One broken file stops several checks with the same words."""
    said = set()
    for check in checks:
        if check.status != BROKEN or (check.host, check.message) not in said:
            said.add((check.host, check.message))
            yield check


def _push(record: dict[str, object]) -> Push:
    time, session, moment, why = (str(record.get(key) or "") for key in ("time", "session", "moment", "why"))
    ids = record.get("ids")
    return Push(time, session, moment, tuple(map(str, ids)) if isinstance(ids, list) else (), why)
