"""Asking for a project's similarities, as a command or a hook does."""

from memfiles.repo.location import Repo
from memfiles.search.embeddings import similarities
from memfiles.store.store import Store


def use(project, choice, url=None):
    project.git("config", "memfiles.embeddings", choice)
    if url:
        project.git("config", "memfiles.embeddingsUrl", url)


def use_llm(project, choice, url):
    project.git("config", "memfiles.llmUrl", url)
    project.git("config", "memfiles.llm", choice)


def ask(project, query, **options):
    """The scores by note name. Warnings are added to the project's."""
    store = Store(Repo.find(str(project.root)))
    snapshot = store.worktree()
    found = similarities(store.repo, snapshot, query, warn=project.warnings.append, **options)
    return found and {entry.name: found[entry.key] for entry in snapshot.entries if entry.key in found}


def refusal(project, query="anything", **options):
    """The one warning that comes in place of scores."""
    project.warnings.clear()
    assert ask(project, query, **options) is None
    (warning,) = project.warnings
    assert warning.isprintable()
    project.warnings.clear()
    return warning


def modules(project, hook=False):
    """What a process has loaded after asking, and whether it got scores."""
    code = (
        "import sys; from memfiles.search.embeddings import similarities; from memfiles.repo.location import Repo; "
        "from memfiles.store.store import Store; store = Store(Repo.find('.')); "
        f"found = similarities(store.repo, store.worktree(), 'q', warn=sys.exit, index_later={hook} and list or None); "
        "print(bool(found), *sys.modules)"
    )
    found, *loaded = project.spawn("python", "-c", code).stdout.split()
    return set(loaded), found == "True"
