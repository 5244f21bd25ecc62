"""What git history has to teach: changes that were tried, taken back, and never brought in again."""

import os
import posixpath
import re

from memfiles.notes.prose import closed, sentences
from memfiles.repo import git, history
from memfiles.repo.history import Commit
from memfiles.repo.location import STORE, Repo
from memfiles.store.drafts import Draft, draft, shortened

# The reason in a revert's message, and whether it names a fault.


_MOST_CHARACTERS = 500
_LEAST_DETAIL = 3

# Changes that were meant to go again.
SCAFFOLDING = re.compile(
    r"(?i)\b(?:temporar\w+|wip|tmp|do not merge|work.?around|bump (?:the )?version"
    r"|(?:skip|disable|debug)\b.*\b(?:tests?|ci))\b"
)
# Reverts that take back no mistake: the need has passed, a hand slipped, or the change will come again.
ROUTINE = re.compile(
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
# With only these, a message says that something went wrong and not what.
_VAGUE = re.compile(
    r"""(?ix)\b(?: an? | the | this | that | it|its | is|are|was|were|be|been | to|of|on|in|for|with|and|so|but|as|by|at
    | we|i|s|t|can|have|has|not|some|there|now|until|seems?|like|looks?|which|let|out|up|few|several|lot|many|more|than
    | revert\w* | change[sd]? | commit | pr | ci | builds? | tests? | main | master | merged? | fix\w* | issues?
    | problems? | confusions? | needs? | time | proper | solution | things | figure | investigat\w+
    | release\w* | known | reported | see | details )\b"""
)
_STOCK = re.compile(
    r"""(?imx) (?:this\ )?(?:partially\ )?reverts?\ (?:commits?\s+)?[0-9a-f]{7,64}(?:\s*\(".*?"\))?
        (?:,\s+reversing\s+changes\s+made\s+to\s+[0-9a-f]+)?[.,]?
    | ^\W*(?:cc|change-id|refs?|bug|see(?:\ also)?|links?|closes|fix(?:es)?|resolves|reverts)\b:?\s+\S*[\#@/\d<].*
    | ^\[[^\]]+\]:\ .* | ^\W*(?:revert|reapply)\ ".* | ^\(cherry.picked.* | ^\#+\ .* | ^-{3,}$
    | ^(?:reason(?:\ for\ revert(?:ing)?)?):\s* | ^follow-up\ to\ .*
    """
)
TRAILER = re.compile(r"(?m)^(?:[A-Z]\w*(?:-\w+)+|[Cc][Cc]): .*")
_LISTING = re.compile(r"(?m)^(?:>| {4}|\t|https?://).*")
_ASIDES = re.compile(r"(?s)<!--.*?-->|```.*?```|Original change's description:.*")
_LEANS_BACK = re.compile(r"(?i)(?:but|however|unfortunately|as a result)\b")
_REFERENCE = re.compile(r"https?://\S+|\S*#\d+|\b[0-9a-f]{7,}\b")


def reason(body: str) -> str:
    """A few sentences of prose, from the first that names a fault."""
    text = _LISTING.sub(":\n", _STOCK.sub("", TRAILER.sub("", _ASIDES.sub("", body[:20_000]))))
    text = re.sub(r"\[([^\]]+)\](?:\([^)]*\)|\[\w*\])", r"\1", text)
    found = [sentence for paragraph in re.split(r"\n\s*\n", text) for sentence in sentences(paragraph)]
    # One that ends with a colon or a comma led to a listing, which is gone, and a question is no reason.
    found = [closed(one.lstrip("*- ")) for one in found if _words(one) >= 3 and one[-1] not in ":,?" and one[0] != "("]
    found = [sentence for sentence in found if len(sentence) <= _MOST_CHARACTERS]
    first = next((at for at, sentence in enumerate(found) if _blames(sentence)), 0)
    first -= bool(first and _LEANS_BACK.match(found[first]))
    kept = found[first : first + 1] + [one for one in found[first + 1 :][:2] if not _BESIDE_THE_POINT.match(one)]
    text = " ".join(kept)
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+ ", text) else text


def fault(text: str) -> bool:
    """Whether it says what went wrong. "This broke the build" says only that something did."""
    details = (_VAGUE.sub("", _FAULT.sub("", sentence)) for sentence in sentences(text) if _blames(sentence))
    return any(_words(detail) >= _LEAST_DETAIL for detail in details)


def _blames(sentence: str) -> bool:
    found = _FAULT.search(sentence)
    return bool(found and not _BESIDE_THE_POINT.search(sentence[: found.start()]))


def _words(text: str) -> int:
    return len(re.findall(r"[\u3040-\u9fff]|[^\W\d]+", _REFERENCE.sub("", text)))


_DAY = 24 * 3600
# An older revert is about code that has since been rewritten. This also bounds the walk through a huge history.
_HISTORY = 5 * 365 * _DAY
# For this long, whoever reviews the draft still knows what the message leaves out.
_REMEMBERED = 30 * _DAY
# Up to this many reverts are all drafted. Of more, the old and unclear ones would bury the others.
_FEW = 10
_MOST_PATHS = 8

_WRAPPER = re.compile(
    r"""(?ix)^(?:\[[^\]]*\]\s*|[\w./()-]+:\s+)*?(?:partial(?:ly)?\s+)?
    (?P<verb>revert(?:s|ed|ing)?|re-?apply|re-?land)(?:\([^)]*\))?[:!]*\s+(?P<rest>.+)"""
)
_NUMBER = re.compile(r"(?:\s*\(#\d+\))+$|\s*\[(?:ci skip|skip ci)\]\s*")
_TARGET = re.compile(r"(?i)\breverts? (?:commit\s+)?([0-9a-f]{7,64})\b")
_NAMELESS = re.compile(r"(?i)(?:auto )?merge (?:pull|branch|of|remote)|(?:commit |#)?[0-9a-f]{7,}\b")
_BOOKKEEPING = re.compile(rf"(?i)^{re.escape(STORE)}/|(?:^|/)(?:change(?:log|s)|news|release.notes)(?:\.\w+)?$")


def reverts(repo: Repo, head: str, now: float, *, after: str | None = None) -> list[Draft]:
    """A draft for each revert up to `head` that still stands, newest first. History up to `after` is left out."""
    since = max(git.commit_time(repo, head) - _HISTORY, 0)
    found = history.recent(repo, head, since=since, after=after, mentioning="revert")
    if not found:
        return []
    undone = {target for commit in found if (target := _target(commit))}
    targets = history.messages_of(repo, sorted(undone))
    # The newest commit about a change says whether it is in or out.
    commits = history.recent(repo, head, since=since, after=after)
    newest = {_peeled(commit.subject)[1]: commit.name for commit in reversed(commits)}
    subjects = {_NUMBER.sub("", commit.subject) for commit in commits}
    standing: list[tuple[Commit, Commit | None, str]] = []
    for commit in found:
        out, change = _peeled(commit.subject)
        target = _target(commit)
        original = next((old for old in targets if target and old.name.startswith(target)), None)
        if original:
            was_out, change = _peeled(_title(original))
            out = not was_out
        elif not target and commit.subject.startswith("revert:"):
            # That may as well be the name of a component.
            out = out and change in subjects
        back = newest.get(_peeled(commit.subject)[1]) != commit.name or commit.name.startswith(tuple(undone))
        if out and not back and not SCAFFOLDING.search(change):
            standing.append((commit, original, change))
    changed = {
        found.name: found.changes for found in history.changes_of(repo, [commit.name for commit, _, _ in standing])
    }
    recent = 0 if len(standing) <= _FEW else now - _REMEMBERED
    drafts = (_draft(repo, *revert, changed.get(revert[0].name, []), recent) for revert in standing)
    return [draft for draft in drafts if draft]


def _draft(
    repo: Repo, commit: Commit, original: Commit | None, change: str, changed: list[git.FileChange], recent: float
) -> Draft | None:
    """A revert from before `recent` has to explain itself."""
    why = reason(commit.body)
    paths = _paths(repo, changed)
    # In "Revert to the old parser", what follows the verb is not the change.
    named = (original or re.search(r"[\"“]|^revert(?:\(.*\))?:", commit.subject)) and not _NAMELESS.match(change)
    explained = named and fault(why)
    if paths is None or ROUTINE.search(commit.body) or not (explained or commit.commit_time >= recent):
        return None
    quoted = shortened(change.rstrip(".:") if named else _NUMBER.sub("", commit.subject), 140)
    title = f"“{quoted}” was tried and reverted" if named else f"A change was taken back: “{quoted}”"
    return draft(
        f"revert {change} {why}",
        title,
        tried=f"The change in commit {original.name[:10]}."
        if original
        else f"The change that {commit.name[:10]} undid.",
        why=why,
        fix="Don't redo it without solving that problem." if why else "Find out why before redoing it.",
        evidence={f"Commit {commit.name[:10]}": f"{commit.subject}\n{TRAILER.sub('', commit.body)}"},
        confidence=0.7 if explained else 0.5 if why else 0.3,
        source=f"revert:{commit.name}",
        paths=paths,
    )


def _target(commit: Commit) -> str | None:
    """The commit that it undoes. A squashed branch may list reverts of its own work, which never landed."""
    if not _WRAPPER.match(commit.subject) and (
        re.search(r"(?m)^\* ", commit.body) or not re.search(r"(?m)^This reverts commit", commit.body)
    ):
        return None
    found = _TARGET.search(f"{commit.subject}\n{commit.body}")
    return found[1].lower() if found else None


def _title(commit: Commit) -> str:
    """A merge's subject names only the branch, and its body has the pull request's title."""
    merged = commit.subject.startswith(("Merge pull request", "Merge branch", "Auto merge")) and commit.body.strip()
    return sentences(merged.partition("\n\n")[0])[0] if merged else commit.subject


def _peeled(subject: str) -> tuple[bool, str]:
    """Whether a subject takes a change out, and that change: a revert of a revert puts it back."""
    out = False
    while wrapper := _WRAPPER.match(subject := _NUMBER.sub("", subject).strip()):
        out ^= wrapper["verb"].lower().startswith("revert")
        quoted = re.match(r"""["“'](.*)["”']""", wrapper["rest"])
        subject = quoted[1] if quoted else wrapper["rest"].lstrip('"')
    return out, subject


def _paths(repo: Repo, changed: list[git.FileChange]) -> tuple[str, ...] | None:
    """The files that are still there, or their folders if they are many. None if nothing is left to be about."""
    changed = [change for change in changed if not _BOOKKEEPING.search(change.file)]
    paths = {change.file for change in changed if os.path.lexists(repo.path(change.file))}
    if not paths:
        # What the revert itself deleted would be added again in the same place.
        folders = {posixpath.dirname(change.old) for change in changed if not change.new}
        if not (paths := {folder for folder in folders if os.path.isdir(repo.path(folder))}):
            return None
    while len(paths) > _MOST_PATHS and (depth := max(path.count("/") for path in paths)):
        paths = {posixpath.dirname(path) if path.count("/") == depth else path for path in paths}
    return tuple(sorted(paths - {""})[:_MOST_PATHS])
