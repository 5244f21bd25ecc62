"""How near each note is to a query in meaning, where the user has turned embeddings on."""

from collections.abc import Callable

from memfiles.errors import MemfilesError
from memfiles.repo.location import Repo
from memfiles.search.models import settings
from memfiles.store.snapshot import Snapshot


def similarities(
    repo: Repo,
    snapshot: Snapshot,
    query: str,
    *,
    warn: Callable[[str], None],
    progress: Callable[[int, int], None] | None = None,
    index_later: Callable[[], None] | None = None,
) -> dict[str, float] | None:
    """By entry key, the cosine of the query with each note's nearest chunk.

    None where embeddings are off and, after one warning, where they fail. Private notes are left out unless the
    model is on this machine. A caller that can't wait gives `index_later`, and notes that have no vectors yet are
    then left out too.
    """
    try:
        embedder = settings.embedder(repo, hurried=bool(index_later))
        if not embedder:
            return None
        from memfiles.search.vector_search import compare

        return compare(embedder, snapshot, query, progress, index_later)
    except MemfilesError as error:
        cause = str(error)
    except Exception as error:  # Embeddings only improve a search, so nothing about them may stop one.
        cause = f"{type(error).__name__}: {error}; if it lasts, unset memfiles.embeddings with `git config`"
    from memfiles.notes.gate import scan

    # A server's own words may be in it.
    warn(f"searching without embeddings: {scan.defuse(scan.redact(' '.join(cause.split())))}")
    return None
