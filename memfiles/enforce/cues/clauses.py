"""Whether a sentence speaks for or against each of its phrases.

Words such as "never" and "instead of" open a clause against what follows, and words such as "because" one that takes
no side. A rule may also name its mistake first, as the subject of a complaint.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from memfiles.enforce.cues import phrases
from memfiles.enforce.cues import vocabulary as known
from memfiles.enforce.cues.phrases import Sentence
from memfiles.repo.programs import is_flag

FOR = "for"
AGAINST = "against"
NEITHER = "neither"
# The subject of a complaint, as in "X is deprecated".
CONDEMNED = "condemned"
# The subject of any other remark that doesn't approve, which is the mistake if the rule asks for something else.
REMARKED = "remarked"

_MODALS = ("do", "must", "should")
_BEFORE_AN_ORDER = ("we", "you", "please", "pls", "and", "but", "so", "also", "just", "i", *_MODALS)
_DESCRIBING = ("is", "are", "was", "were", "does", "did", "will", "can", "could", "has", "have", "be", "it's", "may")
_CAUSES = ("because", "since", "bc", "cuz")
_CONDITIONS = ("which", "otherwise", "unless", "except", "if", "when", "until", "while")
_JOINS = ("or", "and", "nor", "/", ",")
_CHOOSING = ("prefer", "favor", "favour", "choose", "pick", "reach")
_MOVING = ("moved", "switched", "migrated", "move", "switch", "migrate", "moving", "switching", "migrating", "away")
_LEAVING_OUT = ("drop", "remove", "omit", "skip", "leave")
_UNDOING = (*_LEAVING_OUT, "forget", "disable", "delete", "bypass", "ignore")
_UNDONE = ("forgot", "skipped", "omitted")
_MEANS = ("with", "via", "using", "by", "through")
_TURNING_TO_FIX = ("use", "prefer", "always", "instead", "just")
_PRONOUNS = ("it", "them", "that", "this", "those", "ones")
_OBSOLETE = ("deprecated", "banned", "obsolete", "dead")
_LIBRARIES = ("package", "library", "lib", "module", "crate", "gem")
_AFTER_REMARK = (",", ";", ".", ":", "so", "but", "if", "when", "unless", "without", "until", "nothing")
# Beside `HARMS`, what is said of a mistake.
_COMPLAINT = (
    r"not (?:allowed|permitted|safe|a fix|\.)|(?:not|never) be (?:used|called|run)|no place|allowed only|never the"
)
# How many words may stand before a subject, and how many after it are read.
_LONGEST_LEAD = 3
_LONGEST_REMARK = 14


class Phrase(NamedTuple):
    """A command or some code. `is_marked` says that it was in backticks, and `before` has the words that lead to it."""

    text: str
    is_marked: bool
    before: tuple[str, ...] = ()

    @property
    def lead(self) -> list[str]:
        """The words before it, without such as "a plain"."""
        return [word for word in self.before if word not in known.ARTICLES and word not in known.QUALIFIERS]

    @property
    def is_plain_word(self) -> bool:
        """Whether nothing but its place in the sentence says that it is a name."""
        return not self.is_marked and self.text.isalpha() and self.text.islower() and self.text not in known.CODE_WORDS

    @property
    def is_place(self) -> bool:
        """Whether it says where something is done, as in "inside `render()`", and not what."""
        lead = self.lead
        if known.PLACES.isdisjoint(lead[-2:]) or lead[-1] in known.USING:
            return False
        is_imported = "from" in lead and not known.USING.isdisjoint(lead)
        has_no_verb = len(lead) == 2 and lead[0] in ("not", "never")  # As in "from `a`, never from `b`".
        return not is_imported and not has_no_verb

    @property
    def is_missing(self) -> bool:
        """Whether the sentence is about its absence, as in "without `--race`" and "never skip `make test`"."""
        is_negated = any(word in (*known.BANS, "not") for word in self.before)
        verbs = [at for at, word in enumerate(self.before) if word in (_UNDOING if is_negated else _UNDONE)]
        is_means = bool(verbs) and any(word in _MEANS for word in self.before[verbs[0] :])
        return "without" in self.before or (bool(verbs) and not is_means)

    @property
    def is_listed(self) -> bool:
        """Whether it only continues a list."""
        others = [word for word in self.lead if word not in _JOINS]
        return len(others) < len(self.lead) and known.USING.issuperset(others)


@dataclass
class Clause:
    """A part of a sentence. `is_order` says that it forbids, where another would only contrast.

    One that `takes_words` may name its mistake by a plain word, as "use httpx, not requests" does.
    """

    side: str
    is_order: bool = False
    takes_words: bool = True
    phrases: list[Phrase] = field(default_factory=list)
    words: list[str] = field(default_factory=list)

    @property
    def is_cause(self) -> bool:
        return self.side == NEITHER and any(word in _CAUSES for word in self.words[:1])

    def without_plain_words(self) -> "Clause":
        return replace(self, phrases=[phrase for phrase in self.phrases if not phrase.is_plain_word])


def read(text: str, side: str, *, is_rule: bool = False) -> list[Clause]:
    """Return a sentence's clauses. Those that nothing turns round are on this `side`.

    Only a sentence that `is_rule` may name its mistake as the subject of a remark. A fix names only the fix so.
    """
    sentence = phrases.read(text)
    found = [Clause(side)]
    before: list[str] = []
    for at, piece in enumerate(sentence):
        opened = _opened_clause(sentence, at, found[-1], side)
        if opened:
            found.append(opened)
            before = []
        if opened and piece.word in known.PLACES | {"off"}:
            before.append("not")  # As in "instead of", it only opens the clause, and leads to no place.
        elif piece.is_phrase or _is_name(sentence, at, found[-1], before):
            verdict = _verdict_on_subject(sentence, at, found[-1]) if is_rule else None
            if verdict:
                found[-1] = Clause(verdict)
            found[-1].phrases.append(Phrase(piece.text, piece.is_marked, () if verdict else tuple(before)))
            before = []
        else:
            before.append(piece.word)
            found[-1].words.append(piece.word)
    for earlier, clause in pairwise(found):
        if _forbids_it(clause) and earlier.side == FOR and len(earlier.phrases) == 1:
            earlier.side = AGAINST
    return found


# Where a clause begins


def _opened_clause(sentence: Sentence, at: int, current: Clause, side: str) -> Clause | None:
    """Return the clause that starts with this piece, if one does. `side` is the sentence's own."""
    word = sentence.word(at)
    previous = sentence.word(at - 1)
    if current.side in (CONDEMNED, REMARKED) and word not in ("", "and", "or"):
        return Clause(side if word in known.PUNCTUATION else NEITHER)
    if word in known.BANS or (word == "not" and previous in _MODALS):
        return _ban(sentence, at, current)
    if word == "not":
        earlier = sentence.words(0, at)
        is_choice = at <= 2 or any(other in known.USING or other in _CHOOSING for other in earlier)
        return Clause(NEITHER if previous in _DESCRIBING or side == AGAINST else AGAINST, takes_words=is_choice)
    if _is_instead(sentence, at, current):
        return Clause(FOR if side == AGAINST else AGAINST, is_order=side == FOR)
    replacing = _replacing(sentence, at, current) if side == FOR else None
    if replacing:
        return replacing
    if (word in _CAUSES or word in _CONDITIONS) and previous not in known.USING and (word != "while" or side == FOR):
        return Clause(NEITHER)
    if word == "," and current.side == AGAINST and current.phrases and _continues_list(sentence, at + 1):
        return None
    turns_to_fix = word in _TURNING_TO_FIX and previous not in _JOINS and current.side != side and current.phrases
    return Clause(side) if turns_to_fix or word in (*known.PUNCTUATION, "but", "so", "then") else None


def _ban(sentence: Sentence, at: int, current: Clause) -> Clause:
    """Return the clause that a "never" or the like opens. In "it never calls `x`" that only describes."""
    previous = sentence.word(at - 1)
    following = sentence.word(at + 1)
    starts_clause = previous in known.PUNCTUATION or previous in _BEFORE_AN_ORDER
    if sentence.word(at) == "stop" and not following.endswith("ing"):
        return Clause(current.side)
    if _is_subordinate(sentence, at):
        is_order = False
    elif sentence.word(at) == "no":
        only_tells = following in ("longer", "need") or not {"is", "are", "was"}.isdisjoint(sentence.words(at + 2, 2))
        is_order = (starts_clause or previous == "with") and previous not in _MODALS and not only_tells
    elif following.endswith(("s", "ed", "ran")) and following != "pass":
        is_order = False
    else:
        is_order = starts_clause or following in ("", "a", *known.ACTING, *known.CODE_WORDS)
    return Clause(AGAINST if is_order else NEITHER, is_order)


def _is_subordinate(sentence: Sentence, at: int) -> bool:
    """Whether a negation is that of "projects that don't use X" or of "if you don't pass X"."""
    lead = [word for word in sentence.words(0, at) if word != "do"]
    is_relative = lead[-1:] in (["that"], ["which"], ["who"]) and sentence.word(at) != "no"
    is_condition = lead[-1:] in (["you"], ["we"]) and lead[-2:-1] in (["if"], ["when"])
    return is_relative or is_condition


def _is_instead(sentence: Sentence, at: int, current: Clause) -> bool:
    """Whether this word ends "instead of" or "rather than", or is the "over" or "to" of "prefer X over Y"."""
    word = sentence.word(at)
    previous = sentence.word(at - 1)
    if (word == "of" and previous.startswith("inste")) or (previous, word) == ("rather", "than"):
        return True
    following = [other for other in sentence.words(at + 1, _LONGEST_LEAD) if other not in known.QUALIFIERS]
    leads_to_name = any(other == "" or other in known.ARTICLES for other in following[:1])
    is_choice = bool(current.phrases) and any(other in _CHOOSING for other in current.words)
    return is_choice and (word == "over" or (word == "to" and leads_to_name))


def _replacing(sentence: Sentence, at: int, current: Clause) -> Clause | None:
    """Return the clause that a word opens in "replace X with Y", "move from X to Y", "X -> Y" or "leave X out"."""
    word = sentence.word(at)
    if word in ("replace", "swap") or (word in ("from", "off") and sentence.word(at - 1) in _MOVING):
        return Clause(AGAINST)
    is_replaced = current.words[:1] in (["replace"], ["swap"])
    has_moved = current.side == AGAINST and not current.words and not current.is_order
    if (is_replaced and word in ("with", "for", "by")) or (has_moved and word == "to"):
        return Clause(FOR)
    if word in ("->", "→", "=>") and at == 1 and current.phrases:
        current.side = AGAINST
        return Clause(FOR)
    if word in _LEAVING_OUT and not (current.is_order and not current.phrases):
        is_flag_next = any(piece.is_phrase and is_flag(piece.text) for piece in sentence[at + 1 : at + 3])
        if is_flag_next or not {"out", "off"}.isdisjoint(sentence.words(at + 1, _LONGEST_LEAD)):
            return Clause(AGAINST, is_order=True)
    return None


def _continues_list(sentence: Sentence, start: int) -> bool:
    """Whether what follows a comma is more of a list, as in "`a`, `b` or `c`", and not the fix, as in "`a`, `b`"."""
    for offset, piece in enumerate(sentence[start:]):
        if piece.word in ("or", "nor") or (offset >= 2 and piece.is_phrase):
            return True
        if piece.word not in ("", ",", *known.CODE_WORDS):
            return False
    return False


def _forbids_it(clause: Clause) -> bool:
    """Whether a clause is only such as "don't use it"."""
    is_short = len(clause.words) <= _LONGEST_LEAD + 1
    return clause.is_order and not clause.phrases and is_short and any(word in _PRONOUNS for word in clause.words[-1:])


# Plain words that are names


def _is_name(sentence: Sentence, at: int, clause: Clause, before: list[str]) -> bool:
    """Whether a plain word stands where only a name would, as in "don't use moment" or "no print statements"."""
    word = sentence.word(at)
    lead = [other for other in before if other not in known.QUALIFIERS]
    previous = lead[-1] if lead else ""
    is_last = sentence.ends_phrase(at + 1)
    is_used = previous in known.USING and lead[-2:-1] not in (["the"], ["a"], ["every"])
    is_object = is_used or (clause.side == AGAINST and previous in (*known.BANS, "not", "than"))
    is_verb = clause.is_order and bool(clause.words) and previous in ("never", "dont", "don't", "stop", "not")
    if re.fullmatch(r"[a-z]{3,}/[a-z]{3,}", word):  # A package, as `math/rand`.
        return is_used or previous in ("from", "not")
    if word == "any":
        return is_last and (is_object or previous in _JOINS or sentence.word(at + 1).startswith("type"))
    if word == "which":
        return previous in ("use", "using", "used")
    if word in known.CODE_WORDS:
        is_second_verb = previous in _JOINS and not clause.phrases and not known.ACTING.isdisjoint(clause.words)
        return is_last or not (is_verb or is_second_verb)
    if sentence[at].text in known.SQL_WORDS - {"NOT", "IN", "IS"}:
        return is_last and is_object
    if not clause.takes_words or not _may_be_name(word):
        return False
    if not clause.words or (clause.is_cause and len(clause.words) == 1):
        return _is_subject_name(sentence, at, clause)
    if previous in ("via", "through", "thru") and clause.side == FOR and clause.phrases:
        return is_last
    if previous in ("with", "via", "through") and word not in known.PROGRAMS_OR_WORDS:
        # "Timed it with gettimeofday" names the mistake, but "never retry with backoff" names no code.
        return is_last and clause.side == AGAINST and not (clause.is_order or clause.phrases or word.endswith("s"))
    if previous in ("put", "putting", "adding") and clause.side == AGAINST:
        return sentence[at].text.istitle() and is_last
    if previous == "the":
        return sentence.word(at + 1) in _LIBRARIES
    is_listed = lead in (["or"], ["nor"]) and bool(clause.phrases)
    return is_last and (is_listed or (is_object and not is_verb))


def _may_be_name(word: str) -> bool:
    is_prose = any(
        word in words for words in (known.FUNCTION_WORDS, known.ACTING, known.QUALIFIERS, known.KINDS_OF_THING)
    )
    has_english_ending = word.endswith(("ing", "ly", "tion", "tions", "ed")) and not word.endswith("apply")
    return bool(re.fullmatch(r"[a-z][\w-]*", word)) and not is_prose and not has_english_ending


def _is_subject_name(sentence: Sentence, at: int, clause: Clause) -> bool:
    """Whether a clause's first word is a name: "ioutil is deprecated", or "with strtol, because atoi turns"."""
    verb = sentence.word(at + 1)
    if clause.is_cause:
        is_contrasted = any(word in ("with", "use") for word in sentence.words(0, at))
        return is_contrasted and verb.endswith("s") and not sentence.ends_phrase(at + 1)
    if clause.side == AGAINST and not at:  # A hurried Tried may have no verb: "setwd at the top".
        return sentence[at].text.islower() and verb in known.PLACES and not any(piece.is_phrase for piece in sentence)
    if clause.side == AGAINST:
        return sentence.ends_phrase(at + 1) and sentence.word(at - 1) in ("of", "off", "from", "to")
    return verb == "is" and any(word in _OBSOLETE for word in sentence.words(at + 2, 2))


# A mistake that is named first


def _verdict_on_subject(sentence: Sentence, at: int, clause: Clause) -> str | None:
    """Return CONDEMNED or REMARKED for a phrase that is the subject of its clause, going by what is said of it."""
    lead = [word for word in clause.words if word not in (*known.PUNCTUATION, *_CAUSES, "as", "and", "but", "so")]
    if not (clause.side == FOR or clause.is_cause) or clause.phrases or not _is_subject(sentence, at, lead):
        return None
    if lead[-1:] in (["bare"], ["plain"]):
        return CONDEMNED
    said = []
    for word in sentence.words(at + 1, _LONGEST_REMARK):
        if word in _AFTER_REMARK:
            break
        said.append(word)
    is_denied = any(word in ("not", "never") or word.endswith("n't") for word in said)
    if re.search(_COMPLAINT, " ".join([*said, "."])) or not (is_denied or known.HARMS.isdisjoint(said)):
        return CONDEMNED
    verb, *rest = [word for word in said if word not in ("", "also", "and", "friends", "only", "directly")] or [""]
    if verb in ("is", "are"):
        return REMARKED if rest and (is_denied or rest[0] not in known.APPROVING) else None
    is_verb = (verb.endswith("s") and verb not in known.FUNCTION_WORDS) or verb == "end"
    return REMARKED if is_verb and (is_denied or verb not in known.APPROVING) else None


def _is_subject(sentence: Sentence, at: int, lead: list[str]) -> bool:
    """Whether a phrase with these words before it in its clause is its subject, and no object, item or heading."""
    piece = sentence[at]
    is_led_by_verb = bool(lead) and not lead[0].endswith("ing") and lead[0] not in known.ARTICLES | known.QUALIFIERS
    is_in_list = sentence.word(at - 1) == "," and sentence.at(at - 2).is_phrase
    is_heading = piece.text.istitle() and not piece.is_marked and "." not in piece.text
    return len(lead) <= _LONGEST_LEAD and not (is_led_by_verb or is_in_list or is_heading)
