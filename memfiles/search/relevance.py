"""When to speak. A wrong push costs an agent more than none, so a ranking alone is not enough."""

import math
import re
from collections.abc import Sequence

from memfiles.notes.markdown import fenced
from memfiles.notes.prose import sentences
from memfiles.search import weights
from memfiles.search.ranking import MAX_QUERY, Match, Ranking, SearchContext, read_text
from memfiles.search.scoring import Neighbours
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

# The parts of a long prompt, or of a tool's output, that are worth matching one by one.
#
# Taken whole, a request drowns in the log that was pasted below it.


_SHORT_WORDS = 40
_ONE_SENTENCE_WORDS = 14
_MOST_SENTENCES = 6
_MOST_ERRORS = 3
_LINE_CHARACTERS = 1000

# A time of day, a log level, a stack frame, a shell prompt, or an indent.
_LOG = re.compile(
    r"\d\d:\d\d:\d\d|^\W*(?:TRACE|DEBUG|INFO|WARN\w*|ERROR|FAIL\w*|PASS\w*|Traceback)\b|^(?:\s{2}|\t|[$>] )|:\d+:\d"
)
_ERROR = re.compile(r"error|exception|fail|fatal|panic|denied|refused|cannot|not found", re.IGNORECASE)


def requests(text: str) -> list[str]:
    """What the person says: all of it together, and then its first and last sentences if there are several."""
    lines = _lines(text)
    if len(text.split()) <= _SHORT_WORDS:
        prose = lines
    else:
        prose = [line for line, code in zip(lines, fenced(lines), strict=True) if not code and _is_prose(line)]
    prose = prose or lines[:1]
    whole = " ".join(" ".join(prose).split()[: 2 * _SHORT_WORDS])
    single = (
        [sentence for line in prose for sentence in sentences(line)] if len(whole.split()) > _ONE_SENTENCE_WORDS else []
    )
    half = _MOST_SENTENCES // 2
    return [passage for passage in dict.fromkeys([whole, *single[:half], *single[-half:]]) if passage]


def error_lines(text: str) -> list[str]:
    """The last few lines that report one, without their times."""
    found = (
        re.sub(r"\S*\d\d:\d\d:\d\d\S*", "", line).strip() for line in reversed(_lines(text)) if _ERROR.search(line)
    )
    return list(dict.fromkeys(found))[:_MOST_ERRORS]


def _lines(text: str) -> list[str]:
    return [line[:_LINE_CHARACTERS] for line in text.splitlines() if line.strip()]


def _is_prose(line: str) -> bool:
    letters = sum(char.isalpha() or char == " " for char in line)
    return not _LOG.search(line) and letters >= 0.7 * len(line)


def clear_matches(
    snapshot: Snapshot, text: str, among: Sequence[Entry], context: SearchContext, *, asked: bool = False
) -> list[Match]:
    """The notes that clearly match a prompt or an error, best first. Less will do for a goal that was `asked` about."""
    if len(text) > MAX_QUERY:
        text = f"{text[: MAX_QUERY // 2]}\n{text[-MAX_QUERY // 2 + 1 :]}"
    errors = error_lines(text)
    corrections = [entry for entry in among if entry.kind == "correction"] if errors else []
    queries = dict.fromkeys(requests(text), among)
    queries |= {line: corrections for line in errors if line not in queries}
    queries = {query: entries for query, entries in queries.items() if entries}
    if not queries:
        return []
    index, neighbours = read_text(snapshot, list(queries), context), Neighbours(snapshot)
    found: list[tuple[float, list[Match]]] = []
    for query, entries in queries.items():
        ranking = Ranking(snapshot, query, index, neighbours, context)
        matches = ranking.best(entries, weights.PUSHED_NOTES)
        judged = matches[: weights.JUDGED_NOTES]
        evidence = {match: _evidence(snapshot, ranking, match.entry, asked) for match in judged}
        if (strongest := max(evidence.values(), default=0)) >= 1:
            kept = [match for match in matches if evidence.get(match, 0) >= 1 or _follows(ranking, match, matches[0])]
            found.append((strongest, kept))
        # Only the first, which is the whole request, is worth a model's time.
        context = context._replace(similar=lambda _: None)
    lists = [matches for _, matches in sorted(found, key=lambda item: -item[0])]
    in_turn = [matches[place] for place in range(weights.PUSHED_NOTES) for matches in lists if place < len(matches)]
    first = {match.entry: match for match in reversed(in_turn)}
    return [first[entry] for entry in dict.fromkeys(match.entry for match in in_turn)][: weights.PUSHED_NOTES]


def fitting(snapshot: Snapshot, goal: str, context: SearchContext) -> list[Entry]:
    """The few notes that a task calls for, corrections first."""
    matches = clear_matches(snapshot, goal, snapshot.knowledge, context, asked=True)
    return sorted((match.entry for match in matches), key=lambda entry: entry.kind != "correction")


def _follows(ranking: Ranking, match: Match, best: Match) -> bool:
    """Whether a note that isn't clear by itself may come along with one that is. One shared word is chance."""
    near = match.score >= weights.PUSHED_SHARE * best.score and match.earned >= weights.PUSHED_OWN * best.earned
    return near and (match.linked or len(ranking.matched(match.entry)) > 1)


def _evidence(snapshot: Snapshot, ranking: Ranking, entry: Entry, asked: bool) -> float:
    """1 or more is enough to speak."""
    text, needed = ranking.text, weights.ASKED if asked else 1
    # A term that no note has counts as the rarest that one could.
    rarest = text.rarity_of(1)
    rarities = {term: min(text.rarity(term), rarest) for term in ranking.terms}
    coverage = sum(rarity for term, rarity in rarities.items() if text.has(entry.key, term)) / (
        sum(rarities.values()) or 1
    )
    strength = ranking.by_words.get(entry.key, 0) / (rarest or 1) if text.count else 0
    # The more notes there are, the better the best of them matches by chance.
    chance = min(weights.CLEAR, weights.CLEAR_ALONE + weights.CLEAR_GROWTH * math.log(text.count or 1))
    enough = asked or (len(ranking.matched(entry)) > 1 and strength >= weights.STRONG)
    by_words = strength * coverage / (chance * needed) if enough else 0
    by_meaning = ranking.cosines.get(entry.key, 0) / (weights.MEANS_ALONE if asked else weights.CLEAR_MEANING)
    by_name = (
        max(by_words, by_meaning) < 1 and coverage >= weights.NAME_COVERAGE and _has_name(snapshot, ranking, entry)
    )
    return max(by_words, by_meaning, by_name, asked and entry.key in ranking.named)


def _has_name(snapshot: Snapshot, ranking: Ranking, entry: Entry) -> bool:
    """One word is enough if hardly another note has it, and this one writes it as a name: Redis, or ERESOLVE."""
    rare = ranking.text.rarity_of(weights.NAME_NOTES)
    words = {
        word.lower()
        for word in ranking.matched(entry)
        if all(ranking.text.rarity(t) >= rare for t in ranking.words[word])
    }
    if not words or entry.kind not in ("convention", "correction", "decision"):
        return False
    note = snapshot.note(entry)
    names = re.findall(r"(?<=[a-z,] )[A-Z][a-z]\w{2,}|\bE[A-Z]{5,}\b", f"{note.title}\n{note.body}")
    return not words.isdisjoint(name.lower() for name in names)
