"""What git history has to teach: changes that were tried, taken back, and never brought in again.

A draft's key is made of the change's name and the reason in the revert's message. Keys are a stored format, so
whatever changes either text can bring back a draft that was rejected.
"""

import os
import posixpath
import re
from typing import NamedTuple

from memfiles.notes.prose import capitalised, closed, sentences
from memfiles.repo import git, history
from memfiles.repo.history import Commit
from memfiles.repo.location import STORE, Repo
from memfiles.store import drafts
from memfiles.store.drafts import Draft

_DAY = 24 * 3600
# An older revert is about code that has since been rewritten. This also bounds the walk through a huge history.
_HISTORY = 5 * 365 * _DAY
# For this long, whoever reviews the draft still knows what the message leaves out.
_REMEMBERED = 30 * _DAY
# Up to this many reverts are all drafted. Of more, the old and unclear ones would bury the others.
_FEW = 10
_MOST_PATHS = 8
_MESSAGE_CHARACTERS = 20_000
_SENTENCE_CHARACTERS = 500
_TITLE_CHARACTERS = 140
# Fewer words than this are no sentence, and no detail of a fault.
_LEAST_WORDS = 3

# A subject that takes back, or brings back, the change that it goes on to name.
_WRAPPER = re.compile(
    r"""(?ix)^(?:\[[^\]]*\]\s*|[\w./()-]+:\s+)*?(?:partial(?:ly)?\s+)?
    (?P<verb>revert(?:s|ed|ing)?|re-?apply|re-?land)(?:\([^)]*\))?[:!]*\s+(?P<rest>.+)"""
)
# What a forge or a habit adds to a subject.
_SUBJECT_SUFFIX = re.compile(r"(?:\s*\(#\d+\))+$|\s*\[(?:ci skip|skip ci)\]\s*")
_TARGET = re.compile(r"(?i)\breverts? (?:commit\s+)?([0-9a-f]{7,64})\b")
_NAMELESS = re.compile(r"(?i)(?:auto )?merge (?:pull|branch|of|remote)|(?:commit |#)?[0-9a-f]{7,}\b")
# Files that change with anything, and so say nothing of where a lesson applies.
_BOOKKEEPING = re.compile(rf"(?i)^{re.escape(STORE)}/|(?:^|/)(?:change(?:log|s)|news|release.notes)(?:\.\w+)?$")

# Changes that were meant to go again.
_TEMPORARY = re.compile(
    r"(?i)\b(?:temporar\w+|wip|tmp|do not merge|work.?around|bump (?:the )?version"
    r"|(?:skip|disable|debug)\b.*\b(?:tests?|ci))\b"
)
# Reverts that take back no mistake: the need has passed, a hand slipped, or the change will come again.
_ROUTINE = re.compile(
    r"""(?ix)\b(?: temporarily | wrong\s+branch | (?:needed|necessary|required)\s+(?:any\ ?more|until)
    | no\s+longer\s+(?:need\w*|necessary|required|relevant) | now.(?:useless|unnecessary) | now\s+that
    | (?:pushed|merged|committed)\s+(?:by\s+(?:mistake|accident)|too) | accidentally\s+(?:pushed|merged|committed)
    | (?:now|since|(?:has|have)\s+(?:been|this))\s+(?:been\s+)?(?:fixed|released|resolved|corrected)
    | fixed\s+upstream | in\s+preparation | (?:will|to)\s+(?:be\s+)?re-?(?:land|appl|submi)\w* )\b"""
)
_FAULT = re.compile(
    r"""(?ix)(?<![=/-])\b(?: br(?:eak|oke)\w* | regress\w+ | fail\w* | crash\w* | leak\w* | hang\w* | deadlock\w*
    | segfault\w* | slow\w* | (?<!root\ )caus(?:e[sd]?|ing) | wrong\w* | incorrect\w* | flak\w+ | corrupt\w*
    | incompatib\w+
    | stale | unsafe | insecure | lock(?:s|ed) | los[est]+ | prevent(?:s|ed) | misleading | time[sd]\ out | problematic
    | (?:does|did|do|wo|ca|is)(?:n't|\ ?not)\ (?:\w+\ )?(?:work|support|handle|build|compile|exist|safe)
    | panic\w* | (?:are|were)\ (?:depending|relying)\ on | still\ (?:need|use|require)\w*
    | (?:leads?|led)\ to | result(?:s|ed)\ in
    | introduce[sd]\ (?:\w+\ ){0,2}(?:bug|race|error)s? | unfortunately | turn(?:s|ed)\ out )\b"""
)
# A sentence about what the change was for, or about the revert, may name a fault that isn't the change's.
_BESIDE_THE_POINT = re.compile(
    r"(?i)^(?:let'?s|so|we'll|I'll|revert|roll back|to (?:fix|avoid))\b|\b(?:intended|meant|trying|goal\b.*) to\b"
    r"|\b(?:for now|reverts? (?:it|this|that|the))\b"
)
# With only these, a message says that something went wrong and not what. They are not search's stop words, which
# keep "build" and "test".
_VAGUE = re.compile(
    r"""(?ix)\b(?: an? | the | this | that | it|its | is|are|was|were|be|been | to|of|on|in|for|with|and|so|but|as|by|at
    | we|i|s|t|can|have|has|not|some|there|now|until|seems?|like|looks?|which|let|out|up|few|several|lot|many|more|than
    | revert\w* | change[sd]? | commit | pr | ci | builds? | tests? | main | master | merged? | fix\w* | issues?
    | problems? | confusions? | needs? | time | proper | solution | things | figure | investigat\w+
    | release\w* | known | reported | see | details )\b"""
)
# What git, a forge or a template wrote.
_STOCK = re.compile(
    r"""(?imx) (?:this\ )?(?:partially\ )?reverts?\ (?:commits?\s+)?[0-9a-f]{7,64}(?:\s*\(".*?"\))?
        (?:,\s+reversing\s+changes\s+made\s+to\s+[0-9a-f]+)?[.,]?
    | ^\W*(?:cc|change-id|refs?|bug|see(?:\ also)?|links?|closes|fix(?:es)?|resolves|reverts)\b:?\s+\S*[\#@/\d<].*
    | ^\[[^\]]+\]:\ .* | ^\W*(?:revert|reapply)\ ".* | ^\(cherry.picked.* | ^\#+\ .* | ^-{3,}$
    | ^(?:reason(?:\ for\ revert(?:ing)?)?):\s* | ^follow-up\ to\ .*
    """
)
_TRAILER = re.compile(r"(?m)^(?:[A-Z]\w*(?:-\w+)+|[Cc][Cc]): .*")
_LISTING = re.compile(r"(?m)^(?:>| {4}|\t|https?://).*")
# A fence in a commit message may open in mid-line, unlike one in Markdown.
_ASIDES = re.compile(r"(?s)<!--.*?-->|```.*?```|Original change's description:.*")
# A sentence that starts so needs the one before it.
_CONTINUES = re.compile(r"(?i)(?:but|however|unfortunately|as a result)\b")
_LINK = re.compile(r"\[([^\]]+)\](?:\([^)]*\)|\[\w*\])")
_REFERENCE = re.compile(r"https?://\S+|\S*#\d+|\b[0-9a-f]{7,}\b")


class _Revert(NamedTuple):
    """A commit that took out the `change` of this name. `original` made the change, if the clone has it."""

    commit: Commit
    original: Commit | None
    change: str


class _Subject(NamedTuple):
    """The change that a commit's subject names, and whether the commit takes it out."""

    change: str
    takes_out: bool


def reverts(repo: Repo, head: str, now: float, *, after: str | None = None) -> list[Draft]:
    """Return a draft for each revert up to `head` that still stands, newest first, leaving out those up to `after`."""
    standing = _standing_reverts(repo, head, after)
    if not standing:
        return []
    names = [revert.commit.name for revert in standing]
    changes = {commit.name: commit.changes for commit in history.changes_of(repo, names)}
    recent = 0 if len(standing) <= _FEW else now - _REMEMBERED
    found = []
    for revert in standing:
        commit = revert.commit
        paths = _paths(repo, changes.get(commit.name, []))
        if paths is None or _ROUTINE.search(commit.body):
            continue
        why = _reason(commit.body)
        is_explained = _is_named(revert) and _says_what_went_wrong(why)
        if is_explained or commit.commit_time >= recent:
            found.append(_draft(revert, why, paths, is_explained=is_explained))
    return found


def _standing_reverts(repo: Repo, head: str, after: str | None) -> list[_Revert]:
    """Return the reverts of changes that were meant to stay and have not come back, newest first."""
    since = max(git.commit_time(repo, head) - _HISTORY, 0)
    candidates = history.recent(repo, head, since=since, after=after, mentioning="revert")
    if not candidates:
        return []
    undone = tuple(sorted(set(filter(None, map(_target, candidates)))))
    originals = history.messages_of(repo, undone)
    commits = history.recent(repo, head, since=since, after=after)
    subjects = {_without_suffix(commit.subject) for commit in commits}
    # The newest commit about a change says whether it is in or out.
    newest = {_read_subject(commit.subject).change: commit.name for commit in reversed(commits)}
    standing = []
    for commit in candidates:
        is_newest = newest.get(_read_subject(commit.subject).change) == commit.name
        if not is_newest or commit.name.startswith(undone):
            continue
        revert = _as_revert(commit, originals, subjects)
        if revert and not _TEMPORARY.search(revert.change):
            standing.append(revert)
    return standing


def _as_revert(commit: Commit, originals: list[Commit], subjects: set[str]) -> _Revert | None:
    """Return what a commit took out, or None if it took nothing out. `subjects` are those of all recent commits."""
    target = _target(commit)
    for original in originals:
        if target and original.name.startswith(target):
            undone = _read_subject(_title(original))
            return None if undone.takes_out else _Revert(commit, original, undone.change)
    subject = _read_subject(commit.subject)
    # "revert:" may as well be the name of a component.
    is_doubtful = not target and commit.subject.startswith("revert:") and subject.change not in subjects
    if not subject.takes_out or is_doubtful:
        return None
    return _Revert(commit, None, subject.change)


def _target(commit: Commit) -> str | None:
    """Return the commit that it undoes. A squashed branch may list reverts of its own work, which never landed."""
    if not _WRAPPER.match(commit.subject):
        is_squashed = re.search(r"(?m)^\* ", commit.body)
        if is_squashed or not re.search(r"(?m)^This reverts commit", commit.body):
            return None
    found = _TARGET.search(f"{commit.subject}\n{commit.body}")
    return found[1].lower() if found else None


def _title(commit: Commit) -> str:
    """Return a commit's subject. That of a merge names only the branch, and its body has the pull request's title."""
    is_merge = commit.subject.startswith(("Merge pull request", "Merge branch", "Auto merge"))
    first_paragraph = commit.body.strip().partition("\n\n")[0]
    if is_merge and first_paragraph:
        return sentences(first_paragraph)[0]
    return commit.subject


def _read_subject(subject: str) -> _Subject:
    """Return the change inside any "Revert" and "Reapply". A revert of a revert puts it back."""
    takes_out = False
    while True:
        subject = _without_suffix(subject).strip()
        wrapper = _WRAPPER.match(subject)
        if not wrapper:
            return _Subject(subject, takes_out)
        if wrapper["verb"].lower().startswith("revert"):
            takes_out = not takes_out
        quoted = re.match(r"""["“'](.*)["”']""", wrapper["rest"])
        subject = quoted[1] if quoted else wrapper["rest"].lstrip('"')


def _without_suffix(subject: str) -> str:
    return _SUBJECT_SUFFIX.sub("", subject)


def _is_named(revert: _Revert) -> bool:
    """Whether we know what the change was called. In "Revert to the old parser", what follows the verb is not it."""
    if _NAMELESS.match(revert.change):
        return False
    quotes_change = re.search(r"[\"“]|^revert(?:\(.*\))?:", revert.commit.subject)
    return bool(revert.original or quotes_change)


def _draft(revert: _Revert, why: str, paths: tuple[str, ...], *, is_explained: bool) -> Draft:
    """Return the draft for a revert. `why` is empty if its message gives no reason."""
    commit = revert.commit
    if revert.original:
        tried = f"The change in commit {git.abbreviated(revert.original.name)}."
    else:
        tried = f"The change that {git.abbreviated(commit.name)} undid."
    if why:
        fix = "Don't redo it without solving that problem."
        confidence = 0.7 if is_explained else 0.5
    else:
        fix = "Find out why before redoing it."
        confidence = 0.3
    message = f"{commit.subject}\n{_TRAILER.sub('', commit.body)}"
    return drafts.draft(
        f"revert {revert.change} {why}",
        _draft_title(revert),
        tried=tried,
        why=why,
        fix=fix,
        evidence={f"Commit {git.abbreviated(commit.name)}": message},
        confidence=confidence,
        source=f"revert:{commit.name}",
        paths=paths,
    )


def _draft_title(revert: _Revert) -> str:
    if _is_named(revert):
        change = drafts.shortened(revert.change.rstrip(".:"), _TITLE_CHARACTERS)
        return f"“{change}” was tried and reverted"
    subject = drafts.shortened(_without_suffix(revert.commit.subject), _TITLE_CHARACTERS)
    return f"A change was taken back: “{subject}”"


def _paths(repo: Repo, changes: list[git.FileChange]) -> tuple[str, ...] | None:
    """Return the files that are still there, or their folders if they are many, or None if nothing is left."""
    changes = [change for change in changes if not _BOOKKEEPING.search(change.file)]
    paths = {change.file for change in changes if os.path.lexists(repo.path(change.file))}
    if not paths:
        # What the revert itself deleted would be added again in the same place.
        folders = {posixpath.dirname(change.old) for change in changes if not change.new}
        paths = {folder for folder in folders if os.path.isdir(repo.path(folder))}
    if not paths:
        return None
    while len(paths) > _MOST_PATHS:
        depth = max(path.count("/") for path in paths)
        if not depth:
            break
        deepest = {path for path in paths if path.count("/") == depth}
        paths -= deepest
        paths.update(map(posixpath.dirname, deepest))
    paths.discard("")
    return tuple(sorted(paths)[:_MOST_PATHS])


def _reason(body: str) -> str:
    """Return a few sentences of a message's prose, from the first that names a fault."""
    found = _own_sentences(body)
    first = next((at for at, sentence in enumerate(found) if _names_fault(sentence)), 0)
    if first and _CONTINUES.match(found[first]):
        first -= 1
    kept = found[first : first + 1]
    for sentence in found[first + 1 : first + 3]:
        if not _BESIDE_THE_POINT.match(sentence):
            kept.append(sentence)
    return capitalised(" ".join(kept))


def _own_sentences(body: str) -> list[str]:
    """Return the whole sentences that a message's author wrote, each with its full stop."""
    text = body[:_MESSAGE_CHARACTERS]
    for pattern in (_ASIDES, _TRAILER, _STOCK):
        text = pattern.sub("", text)
    text = _LISTING.sub(":\n", text)
    text = _LINK.sub(r"\1", text)
    found = []
    for paragraph in re.split(r"\n\s*\n", text):
        for sentence in filter(_is_statement, sentences(paragraph)):
            found.append(closed(sentence.lstrip("*- ")))
    return [sentence for sentence in found if len(sentence) <= _SENTENCE_CHARACTERS]


def _is_statement(sentence: str) -> bool:
    """Whether a sentence stands alone. One that ends with a colon or a comma led to a listing, which is gone."""
    if sentence.startswith("(") or sentence.endswith((":", ",", "?")):
        return False
    return _words_of_prose(sentence) >= _LEAST_WORDS


def _says_what_went_wrong(reason: str) -> bool:
    """Whether a reason has some detail of a fault. "This broke the build" says only that there was one."""
    for sentence in filter(_names_fault, sentences(reason)):
        detail = _VAGUE.sub("", _FAULT.sub("", sentence))
        if _words_of_prose(detail) >= _LEAST_WORDS:
            return True
    return False


def _names_fault(sentence: str) -> bool:
    fault = _FAULT.search(sentence)
    if not fault:
        return False
    return not _BESIDE_THE_POINT.search(sentence[: fault.start()])


def _words_of_prose(text: str) -> int:
    """Return how many words a text has beside its links and hashes. In Chinese and Japanese each character is one.

    This count decides which sentences a draft's key is made of, so it can't follow changes to `prose.word_count`.
    """
    words = re.findall(r"[\u3040-\u9fff]|[^\W\d]+", _REFERENCE.sub("", text))
    return len(words)
