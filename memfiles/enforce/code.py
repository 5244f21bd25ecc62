"""Holding added lines against the code guards."""

import codecs
import os
from collections import Counter

from memfiles.enforce.guard import Guard
from memfiles.repo import files, git, patterns, timed
from memfiles.repo.location import STORE, Repo

# A file, a line's number in it, and the line.
Line = tuple[str, int, str]

# Prose quotes a mistake in order to warn of it.
_PROSE = (".md", ".markdown", ".rst")
_MOST_COMPARED = 400


class Hunk:
    """Lines that take the place of others. `old_file` is the name that `file` had, if it had one."""

    # Not a NamedTuple, since an agent's hook would have to import `typing`.
    def __init__(self, file: str, added: list[Line], removed: list[str], old_file: str = "") -> None:
        self.file = file
        self.added = added
        self.removed = removed
        self.old_file = old_file


def without_moves(hunks: list[Hunk]) -> list[Hunk]:
    """Drops from both sides the lines that are only re-indented or, failing that, moved."""
    return _cancelled([_cancelled([hunk])[0] for hunk in hunks])


def judges(guard: Guard, file: str) -> bool:
    if file.startswith(f"{STORE}/"):
        return False
    if not file.lower().endswith(_PROSE):
        return guard.covers(file)
    return any(
        patterns.covers(path, file) and any(option.lower().endswith(_PROSE) for option in patterns.alternatives(path))
        for path in guard.paths
    )


def violations(guards: list[Guard], hunks: list[Hunk]) -> tuple[list[tuple[Guard, Line]], list[Guard]]:
    """The lines that repeat a mistake, and the guards that ran out of time and so stopped nothing."""
    found, slow = [], []
    hunks = [hunk for hunk in hunks if hunk.added and not hunk.file.startswith(f"{STORE}/")]
    files = {file for hunk in hunks for file in (hunk.file, hunk.old_file) if file}
    for guard in guards:
        covered = {file for file in files if judges(guard, file)}
        judged = [hunk for hunk in hunks if hunk.file in covered or hunk.old_file in covered]
        try:
            found += [(guard, line) for line in _new_mistakes(guard, judged)]
        except TimeoutError:
            slow.append(guard)
    return sorted(found, key=lambda item: item[1]), slow


def explain(guard: Guard) -> str:
    return f"{guard.reason} If this line is an exception, put `memfiles: allow {guard.short_id}` in a comment on it."


def too_slow(guard: Guard) -> str:
    return f"the guard of {guard.id} ran out of time, so it stopped nothing; simplify its pattern"


def _cancelled(hunks: list[Hunk]) -> list[Hunk]:
    added = Counter(text.strip() for hunk in hunks for _, _, text in hunk.added)
    removed = Counter(text.strip() for hunk in hunks for text in hunk.removed)
    return [
        Hunk(
            hunk.file,
            [line for line in hunk.added if not _take(removed, line[2])],
            [text for text in hunk.removed if not _take(added, text)],
            hunk.old_file,
        )
        for hunk in hunks
    ]


def _take(stock: Counter[str], text: str) -> bool:
    stock[text.strip()] -= 1
    return stock[text.strip()] >= 0


def _new_mistakes(guard: Guard, hunks: list[Hunk]) -> list[Line]:
    texts = [text for hunk in hunks for text in (*hunk.removed, *(line[2] for line in hunk.added))]
    places = timed.matching(guard.code, texts) if guard.code else []
    wrong = {texts[at] for at in places if not guard.excuses(texts[at])}
    found = []
    for hunk in hunks:
        old = [text for text in hunk.removed if text in wrong]
        found += _beyond([line for line in hunk.added if line[2] in wrong], old)
    return found


def _beyond(lines: list[Line], old: list[str]) -> list[Line]:
    """Each old mistake accounts for one line, the one most like it."""
    if not old or len(lines) <= len(old) or len(lines) * len(old) > _MOST_COMPARED:
        return lines[len(old) :]
    left = list(lines)
    for text in old:
        likeness = [_likeness(text, line[2]) for line in left]
        del left[likeness.index(max(likeness))]
    return left


def _likeness(first: str, second: str) -> float:
    return (Counter(first) & Counter(second)).total() / (len(first) + len(second) or 1)


# The lines that a change adds: not old code that is moved, renamed or re-indented, nor what a merge brings.


_BEGIN, _END = b"<!-- memfiles:begin -->", b"<!-- memfiles:end -->"


def added_lines(repo: Repo, *, staged: bool, base: str | None = None) -> list[Hunk]:
    """In the index or the work tree's tracked files, since the commit `base` or HEAD."""
    base = base or git.line(repo, "rev-parse", "--verify", "--quiet", "HEAD")
    base = base or git.line(repo, "hash-object", "-t", "tree", "--stdin") or ""
    hunks = _added(repo, staged, base)
    for parent in git.merging(repo):
        also = {line for hunk in _added(repo, staged, parent) for line in hunk.added}
        for hunk in hunks:
            hunk.added = [line for line in hunk.added if line in also]
    return hunks


def in_block(repo: Repo, line: Line, *, staged: bool) -> bool:
    """Whether a line is in a prewarm block, which quotes mistakes in order to prevent them."""
    file, number, _ = line
    data = git.blobs(repo, [f":0:{file}"])[0] if staged else files.read(repo.path(file))
    markers = [text.strip() for text in (data or b"").split(b"\n")[:number] if text.strip() in (_BEGIN, _END)]
    return markers[-1:] == [_BEGIN]


def _added(repo: Repo, staged: bool, base: str) -> list[Hunk]:
    place = ["--cached"] if staged else []
    patch = git.run(repo, "diff-index", *place, "--patch", "-U0", "-M", "--ignore-submodules", base, "--")
    hunks: list[Hunk] = []
    old_file, file, number, in_hunk = "", "", 0, False
    for row in patch.split(b"\n"):
        if row.startswith(b"diff "):
            in_hunk = False
        elif row.startswith(b"@@"):
            in_hunk, number = True, int(row.split(b"+", 1)[1].split(b" ")[0].split(b",")[0])
            hunks.append(Hunk(file, [], [], old_file))
        elif not in_hunk:
            old_file = _name(row[4:]) if row.startswith(b"--- ") else old_file
            file = _name(row[4:]) if row.startswith(b"+++ ") else file
        elif row.startswith(b"-"):
            hunks[-1].removed.append(_text(row))
        elif row.startswith(b"+"):
            hunks[-1].added.append((file, number, _text(row)))
            number += 1
        elif row.startswith(b" "):
            number += 1
    return without_moves(hunks)


def _text(row: bytes) -> str:
    return row[1:].decode("utf-8-sig", "replace").rstrip("\r")


def _name(written: bytes) -> str:
    """Git quotes an unusual name as C does, and follows one that has a space with a tab."""
    written = written.removesuffix(b"\t")
    if written.startswith(b'"'):
        written = codecs.decode(written[1:-1], "unicode_escape").encode("latin-1")
    return "" if written == b"/dev/null" else os.fsdecode(written)[len("a/") :]
