"""When to speak. A wrong push costs an agent more than none, so a ranking alone is not enough."""

import math
import re
from collections.abc import Sequence

from memfiles.recall import passages, weights
from memfiles.recall.neighbours import Neighbours
from memfiles.recall.search import MAX_QUERY, Context, Match, Ranking, read_text
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot


def clear_matches(
    snapshot: Snapshot, text: str, among: Sequence[Entry], context: Context, *, asked: bool = False
) -> list[Match]:
    """The notes that clearly match a prompt or an error, best first. Less will do for a goal that was `asked` about."""
    if len(text) > MAX_QUERY:
        text = f"{text[: MAX_QUERY // 2]}\n{text[-MAX_QUERY // 2 + 1 :]}"
    errors = passages.errors(text)
    corrections = [entry for entry in among if entry.kind == "correction"] if errors else []
    queries = dict.fromkeys(passages.requests(text), among)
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


def fitting(snapshot: Snapshot, goal: str, context: Context) -> list[Entry]:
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
