"""Notes to consolidate, and ways to look at the result."""

from datetime import UTC, datetime

from memfiles import Memory
from memfiles.push.journal import Journal
from memfiles.push.sessions import leave_note
from memfiles.repo.location import Repo
from memfiles.store import feedback
from memfiles.store.store import Store

MIGRATIONS = [
    ("Edited an applied migration.", "The database keeps the checksum of each migration.", "Add a new migration."),
    ("Wrote a migration by hand.", "The migration checksum was wrong.", "Run `make migration` to add a migration."),
    ("Renamed a migration.", "The database applied the migration twice.", "Keep the name of an applied migration."),
    ("Deleted an applied migration.", "The database lost its checksum.", "Revert it with a new migration."),
]
POOL = "# The connection pool holds ten idle sockets\n\nThe connection pool drops idle sockets when the proxy restarts."
PROXY = "# Restarting the proxy drains the connection pool\n\nIdle sockets in the connection pool are dropped."


def correction(project, number, **keys):
    tried, why, fix = MIGRATIONS[number]
    text = f"# {fix}\n\n## Tried\n{tried}\n\n## Wrong because\n{why}\n\n## Fix\n{fix}"
    project.note(f"corrections/migration-{number}", text, **{"created": f"2026-01-0{number + 1}", **keys})


def session(project, name, day, *, observation=None, commands=(), failed=(), pushed=()):
    store = Store(Repo.find(str(project.root)))
    journal, at = Journal(store.repo, name), f"{day}T10:00:00Z"
    journal.append("goal", at=at, text=f"Ship the {name} feature")
    for text in failed:
        journal.append("command", at=at, text=text, error="exit 1")
    for text in commands:
        journal.append("command", at=at, text=text, error=None)
    if observation:
        journal.append("note", at=at, text=observation)
    if pushed:
        journal.append("push", at=at, moment="failure", ids=list(pushed))
    journal.append("end", at=at, outcome="success")
    leave_note(store, journal)


def vote(project, name, *, helped, day="2026-03-20"):
    confidence = project.memory.show(name).confidence or 1.0
    feedback.record(Repo.find(str(project.root)), name, helped, confidence, time=f"{day}T10:00:00Z")


def on(project, day):
    clock = lambda: datetime.fromisoformat(day).replace(tzinfo=UTC)  # noqa: E731
    return Memory(Store(Repo.find(str(project.root)), clock), project.warnings.append, lambda *_: None)


def applied(project):
    project.commit()
    return project.memory.consolidate(apply=True)


def files(project):
    """Every note, draft and block."""
    folders = (".memory", ".git/memfiles/notes", ".git/memfiles/drafts")
    return {
        str(path.relative_to(project.root)): path.read_bytes()
        for folder in folders
        for path in (project.root / folder).rglob("*.md")
    }
