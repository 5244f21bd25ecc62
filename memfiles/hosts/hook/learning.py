"""Learning around a session: it starts when one ends, and the next one hears of the result."""

from memfiles.push.templates import with_fallback
from memfiles.repo import state
from memfiles.repo.location import Repo
from memfiles.store import drafts
from memfiles.store.snapshot import Snapshot


def start(repo: Repo) -> None:
    """In a process of its own, since a host gives its last hook only seconds."""
    state.start_in_background(repo, "memfiles", "learn", "-C", repo.root)


def mention(repo: Repo, snapshot: Snapshot) -> str:
    """A line that counts the waiting drafts and says nothing of what is in them, or an empty text."""
    count = len(drafts.paths(repo))
    return with_fallback(snapshot, lambda templates: templates.block("drafts.md.j2", {}, count=count)) if count else ""
