"""What to say, once a moment calls for the store to be opened. A note is pushed once per context."""

import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from memfiles.enforce.guard import Guard
from memfiles.hosts import loaded
from memfiles.hosts.hook import actions, index, learning
from memfiles.hosts.host import Event
from memfiles.push import live, moments, sessions
from memfiles.push.block import Block
from memfiles.push.journal import LOADED, PROBE, Journal
from memfiles.push.tokens import estimate
from memfiles.query import push_context, search_context
from memfiles.repo import git, state
from memfiles.repo.location import Repo
from memfiles.repo.state import refresh_caches_later
from memfiles.store import feedback
from memfiles.store.entry import Entry
from memfiles.store.loading import Deadline
from memfiles.store.revisions import ask_branch
from memfiles.store.store import Store

# What a prompt is, by its first words.


_ASSENT = frozenset(
    ("yes", "yeah", "yep", "no", "ok", "okay", "sure", "go", "on", "ahead", "continue", "proceed", "do", "it", "please")
) | frozenset(("thanks", "thank", "you", "good", "great", "looks", "sounds", "that", "try", "again", "keep", "going"))

_CORRECTING = r"""(?ix)
    ^\W*(?:no|nope|stop|wrong|wait|ugh)\b[,.!:—\s-]+(?!problem|worries|need|thanks|thank\b|rush|idea)
        .{0,80}?\b(?:never|always|don'?t|do\ not|not|instead|should(?:n'?t)?|must|use|wrong)\b
    | \bwe\ (?:never|always|don'?t\ (?:use|do|allow|want)|do\ not\ (?:use|do|allow)|no\ longer)\b
    | \b(?:that|this)(?:'s|\ is|\ was)\ (?:wrong|incorrect|not\ (?:how|what|the\ way))\b
    | \bI\ (?:already\ |just\ )?(?:told|asked)\ you\b
    | \b(?:you\ (?:shouldn'?t|should\ not|should\ never|should\ have|must\ not|keep\ \w+ing)|never\ do\ that)\b
    | \b(?:don'?t|do\ not)\ (?:ever|do\ that)\b
    | \b(?:from\ now\ on|how\ many\ times\ (?:do|must|have)\ I)\b
    | ^\W*(?:please\ )?(?:stop\ \w+ing|(?:don'?t|do\ not|never|always)\ use)\b
    | ^\W*(?:不对|不要|错了)
"""


def is_chatter(prompt: str) -> bool:
    """Whether it is only such words as "yes, go on", for which the index need not even be opened."""
    return _ASSENT.issuperset(re.findall(r"\w+", prompt[:200].lower()))


def is_correction(prompt: str) -> bool:
    return re.search(_CORRECTING, prompt[:600].replace("’", "'")) is not None


_SUBAGENT_BUDGET = 300
_MOST_SUGGESTIONS = 3
# What an agent waits for notes that were never read, as in a fresh clone. The rest are read in the background.
_READING_SECONDS = 0.5
# A larger deck is made in the background.
_DEALT_AT_ONCE = 50
_RECENT_FILES = 10
_ERROR_CHARACTERS = 2000


class Speaker:
    def __init__(self, repo: Repo, event: Event, journal: Journal) -> None:
        self._repo, self._event, self._journal = repo, event, journal
        self._store = Store(repo, pace=Deadline(_READING_SECONDS))
        self._catching_up = False
        # Only a start shows the notes on the files that the branch has changed.
        self._branch = ask_branch(self._store) if event.moment in ("start", "resume") else None
        self._opened_ns = time.time_ns()
        self._snapshot = self._store.worktree()
        if self._store.pace.cut_short:
            self._catch_up()

    @cached_property
    def outline(self) -> index.HookIndex:
        return index.make(self._repo, self._snapshot, self._opened_ns, keep=not self._store.pace.cut_short)

    def converse(self, host: Any) -> str:
        """A start, a prompt, or the end of a compaction."""
        event = self._event
        if self._recording and event.moment != "compacted" and not event.agent:
            self._open_session()
        if getattr(host, "HAS_RULES", False) and not self._store.pace.cut_short:
            from memfiles.hosts.install.rule_files import refresh_rule_files

            refresh_rule_files(self._store, self._snapshot)
        if event.moment == "prompt":
            self._record("prompt", text=event.prompt)
            return self._on_prompt() + self._suggestion() if event.heard else ""
        text = self._on_start(host)
        if event.moment == "start" and not event.agent and not event.session.startswith(PROBE):
            self._deal(at_once=False)
        return text

    def on_files(self, files: list[str]) -> str:
        entries = live.on_files(self._snapshot, self._snapshot.knowledge, files)
        text = self._push("file", ", ".join(files), lambda told: self._notes("file", entries, told, files))
        if not self._store.pace.cut_short:
            self._journal.tell(map(self.outline.mark, files), self._event.agent)
            self._deal()
        return text

    def on_failure(self) -> str:
        corrections = [entry for entry in self._snapshot.active if entry.kind == "correction"]
        # The command's own words would bring up every correction about that program.
        return self._push_matches("failure", self._event.error[-_ERROR_CHARACTERS:], corrections)

    def refuse(self, guards: list[Guard]) -> str:
        kind = "command" if self._event.command else "edit"
        why = self._event.command or ", ".join(edit.path for edit in self._event.edits)
        ids = [guard.id for guard in guards]
        self._journal.tell(ids, self._event.agent)
        if not self._event.session.startswith(PROBE):
            feedback.fired(self._repo, {guard.id: guard.confidence for guard in guards})
        self._record("push", moment="guard", ids=ids, why=why)
        return moments.refusal(self._snapshot, kind, guards)

    def _on_start(self, host: Any) -> str:
        event, snapshot = self._event, self._snapshot
        if event.moment == "resume" and self._journal.told(event.agent):
            return ""
        committed = loaded.ids(self._repo, snapshot, host.INSTRUCTIONS, imports=host.IMPORTS)
        if event.moment == "compacted":
            from memfiles.push.moments import recovery_block

            block = recovery_block(snapshot, self._journal, self._occasion)
            self._journal.forget_told(event.agent)
            text = self._push("compaction", "the context was compacted", lambda _: block, even_without_notes=True)
        else:
            budget = min(_SUBAGENT_BUDGET, snapshot.config.budget) if event.agent else snapshot.config.budget
            asides = "" if event.agent else learning.mention(self._repo, snapshot) + moments.missing(snapshot)
            # Notes come first: a budget too small for both goes to them.
            asides = asides if 4 * estimate(asides) <= budget else ""
            budget -= estimate(asides)
            text = self._push(
                "start",
                f"a {'subagent' if event.agent else 'session'} started",
                lambda told: live.live_block(
                    snapshot, self._occasion._replace(told=told | committed, hooked=True), budget, self._warn
                ),
            )
            text += asides
        self._journal.tell(["started", *(f"{LOADED}{name}" for name in committed)], event.agent)
        return text

    def _on_prompt(self) -> str:
        if is_chatter(self._event.prompt):
            return ""
        # A host may load a file that the prompt names without telling us of a read.
        named = actions.files_named(self._repo, self._event)
        on_files = live.on_files(self._snapshot, self._snapshot.knowledge, named) if named else []
        return self._push_matches("prompt", self._event.prompt, self._snapshot.knowledge, on_files)

    def _suggestion(self) -> str:
        made = sum(mark.startswith("suggestion:") for mark in self._journal.told(self._event.agent))
        if made >= _MOST_SUGGESTIONS or not is_correction(self._event.prompt):
            return ""
        self._journal.tell([f"suggestion:{made}"], self._event.agent)
        return moments.suggestion(self._snapshot)

    def _push_matches(self, moment: str, query: str, among: list[Entry], also: Sequence[Entry] = ()) -> str:
        from memfiles.search.relevance import clear_matches

        context = search_context(self._store, self._snapshot, self._warn, index_later=self._catch_up)
        touched = [record["files"] for record in self._journal.records() if record["event"] in ("read", "edit")]
        recent = [file for files in touched[-_RECENT_FILES:] for file in files]
        matches = clear_matches(self._snapshot, query, among, context._replace(recent_files=recent))
        entries = list(dict.fromkeys([*(match.entry for match in matches), *also]))
        why = "; ".join(matches[0].reasons) if matches else "is about a file that was named"
        return self._push(moment, why, lambda told: self._notes(moment, entries, told)) if entries else ""

    def _notes(self, moment: str, entries: list[Entry], told: frozenset[str], files: Sequence[str] = ()) -> Block:
        return moments.notes(self._snapshot, moment, entries, self._occasion._replace(told=told), files, self._warn)

    def _push(
        self, moment: str, why: str, build: Callable[[frozenset[str]], Block], *, even_without_notes: bool = False
    ) -> str:
        with self._journal.turn():
            # An agent that has just made the mistake needs reminding of what it was given at the start.
            told = self._journal.told if moment == "failure" else self._journal.known
            block = build(frozenset(told(self._event.agent)))
            if not block.ids and not even_without_notes:
                return ""
            self._journal.tell(block.ids, self._event.agent)
        self._record("push", moment=moment, ids=list(block.ids), why=why)
        return block.text

    def _open_session(self) -> None:
        """Not every host has a start event, and a hook may be wired in the middle of a session."""
        records = self._journal.records()
        if self._event.moment == "prompt" and records and records[-1]["event"] != "end":
            return
        self._record("start", branch=git.branch(self._repo), host=sessions.host_process())
        from memfiles.push.sessions import close_abandoned

        if close_abandoned(self._store, self._journal) and not self._store.pace.cut_short:
            self._snapshot = self._store.worktree()

    def _deal(self, *, at_once: bool = True) -> None:
        """See to it that the next read of a file needn't open the store."""
        from memfiles.hosts.hook import refresh

        if refresh.is_wanted(self._store, self._snapshot, self.outline):
            if sum(bool(entry.path_lines) for entry in self._snapshot.knowledge) > _DEALT_AT_ONCE:
                self._catch_up()
            elif at_once and state.writable(self._snapshot.cache.folder):
                refresh.deal(self._store, self._snapshot, self.outline)

    def _catch_up(self) -> None:
        if not self._catching_up and state.writable(self._snapshot.cache.folder):
            self._catching_up = True
            refresh_caches_later(self._repo)

    def _record(self, event: str, **details: Any) -> None:
        if self._recording:
            self._journal.append(event, **details)

    def _warn(self, message: str) -> None:
        state.record_failure(self._repo, message)

    @cached_property
    def _recording(self) -> bool:
        return self.outline.recording and not self._event.session.startswith(PROBE)

    @cached_property
    def _occasion(self) -> live.PushContext:
        return push_context(self._store, self._snapshot, self._branch() if self._branch else None)
