"""A correction in the person's own words. It has to state a rule: "no, the other one" teaches nothing."""

import os
import re
from collections.abc import Sequence

from memfiles.hosts.transcripts import Step
from memfiles.notes.compare import banned
from memfiles.notes.prose import closed, sentences
from memfiles.store import drafts
from memfiles.store.drafts import Draft

# A longer prompt is a new task or a paste, and a longer sentence is no title.
_PROMPT_CHARACTERS = 1200
_RULE_CHARACTERS = 200

_OBJECTION = re.compile(
    r"""(?ix)^(?:
        (?:no+|nope|stop|wrong|wait|ugh|again|actually|hold\ on|(?:that|this)(?:'s|\ is|\ was)\ (?:wrong|incorrect))
            \s*(?:[,.!:;—–]+|\s-+|$)
        | actually\ (?=we\b|use\b|don'?t|never) | no\ (?=don'?t|do\ not|never|always|use\b|we\b)
        | (?:that|this)(?:'s|\ is)\ not\ (?:right|correct|how\ we\ [\w ]{1,30})(?:[,.!:;—–]+|$)
        | I(?:'ve)?\ (?:already\ |just\ )?told\ you(?:\ before|\ already)?
            (?:\ to\b|\ that\b|[,.!:]|(?=\ (?:not|never|we)\b))
        | (?:不对|不是|错了)[，。！,!]
    )\s*"""
)
_CLAUSE = r"(?:^|[,;:—–] ?| - |\b(?:and|but|so|please) )"
# These say that they hold beyond this task.
_STANDING = re.compile(
    rf"(?i){_CLAUSE}(?:never|always|don'?t ever) (?!mind|seen|heard|been)\w|\bfrom now on\b"
    r"|\b(?:we|you) (?:should |must )(?:never|always)\b|\bwe (?:never|always) (?!\w+ed\b|got|did|had|saw|get\b)"
    r"|\b(?:we|(?:this|our) (?:repo|project|codebase|team)) "
    r"(?:only |no longer |do(?:es)?(?:n'?t| not) )?(?:use|allow)s?\b"
    r"|(?:永远|一律|总是|以后)(?:不要|都|要|用)"
)
# These are rules only in answer to something that the agent did.
_DIRECTIVE = re.compile(
    rf"(?i){_CLAUSE}(?:(?:don'?t|do not) "
    r"(?:use|run|edit|modify|touch|call|add|commit|push|mock|import|hard-?code|put)\b"
    r"|stop \w+ing\b|(?:use|run|call|put|prefer) .*(?:\binstead\b|\brather than\b|, not\b))"
    r"|\b(?:must|should(?:n'?t| not)) (?:not |be |go |use |run |edit )|\b(?:has|have) to (?:go|use|run)\b|不要用"
)
_IMPERATIVE = re.compile(r"(?i)^(?:instead,? )?(?:use|run|call|put|prefer|keep|edit|change|regenerate|go through)\b")
_PASSING = re.compile(
    r"(?i)\?|？|\b(?:for now|right now|yet|this time|just now|today|I meant|my bad|sorry"
    r"|for this (?:one|task|pr|change)|the (?:other|first|second|last|previous) one|option \w)\b"
)
_POINTING = re.compile(r"(?i)\b(?:do|use|run|edit|touch|add|put|\w+ing) (?:that|this|it|those|them)\b|^(?:it|that)\b")
_THAT_FILE = re.compile(r"(?i)\b(?:that|this) file\b")
_REASON = re.compile(r"(?i)^(?:it|they|that|otherwise)\b|\b(?:because|since|breaks?|broke|fails?|locks?|generated)\b")
_COMMON = frozenset(
    ("the", "and", "not", "use", "run", "for", "never", "always", "this", "that", "with", "don", "from")
)


def overruled(prompt: str, actions: Sequence[Step]) -> Draft | None:
    """`actions` are what the agent did since the prompt before, oldest first. Their files start at the repo root."""
    if not actions or len(prompt) > _PROMPT_CHARACTERS:
        return None
    rejected = actions[-1].kind == "rejected"
    own = re.sub(r"(?ms)```.*?(?:```|\Z)|^>[^\n]*", "", prompt).replace("’", "'")
    said = [sentence for line in re.split(r"\n\s*(?:[-*] |\n)", own) for sentence in sentences(line)]
    objects = rejected or any(map(_OBJECTION.match, said[:2]))
    mistake = actions[-1] if rejected else _meant(own, actions)
    edited = {action.file for action in actions if action.file}
    file = mistake.file if mistake and mistake.file else edited.pop() if len(edited) == 1 else ""
    if file and any(map(_THAT_FILE.search, said)):
        mistake = mistake or next(action for action in reversed(actions) if action.file == file)
        said = [_THAT_FILE.sub(lambda _: drafts.code(file), sentence) for sentence in said]
    said = [sentence for sentence in map(_bare, said) if sentence and not _PASSING.search(sentence)]
    rules = [
        sentence
        for sentence in said
        if (_STANDING.search(sentence) or ((objects or mistake) and _DIRECTIVE.search(sentence)))
        and len(sentence) <= _RULE_CHARACTERS
        and not _POINTING.search(re.split(r"[,;] ", sentence)[0])
    ]
    # With no objection, only a rule that bears on what the agent just did overrules it.
    if not rules or not (objects or mistake):
        return None
    following = said[said.index(rules[0]) :][:3]
    fix = [sentence for sentence in following if sentence in rules or _IMPERATIVE.match(sentence)]
    why = [sentence for sentence in said if sentence not in fix and _REASON.search(sentence)]
    shown = mistake or actions[-1]
    return drafts.draft(
        f"said {_gist(rules[0])}",
        rules[0].rstrip(".!。！"),
        tried=_told(mistake) if mistake else "",
        why=" ".join(map(closed, why[:2])),
        fix=" ".join(map(closed, fix)),
        evidence={"The agent": shown.text if shown.kind == "said" else _told(shown), "The person": prompt},
        confidence=round(0.5 + 0.1 * objects + 0.1 * bool(mistake) + 0.2 * bool(_STANDING.search(rules[0])), 1),
        paths=(file,) if file and os.path.basename(file) in " ".join(fix) else (),
    )


def _gist(rule: str) -> str:
    rule = drafts.clean(rule)
    return " ".join(sorted(banned(rule) or ())) or " ".join(re.findall(r"\w+", rule.lower()))


def _bare(sentence: str) -> str:
    """Without "No, please", and with a capital unless it starts with a name from the code."""
    while objection := _OBJECTION.match(sentence):
        sentence = sentence[objection.end() :]
    sentence = re.sub(r"(?i)^not to\b", "don't", re.sub(r"(?i)^(?:please|and|but|also),? ", "", sentence))
    return sentence[0].upper() + sentence[1:] if re.match(r"[a-z']+ ", sentence) else sentence


def _meant(prompt: str, actions: Sequence[Step]) -> Step | None:
    """The latest of the commands and edits that share the most words with the prompt."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"[a-z_]\w{2,}", text.lower(), re.ASCII)) - _COMMON

    said = words(prompt)
    shared = {action: len(said & words(f"{action.file} {action.text}")) for action in actions if action.kind != "said"}
    best = max(reversed(shared), key=shared.__getitem__, default=None)
    return best if best and shared[best] else None


def _told(action: Step) -> str:
    if action.file:
        return f"An edit of {drafts.code(action.file)}."
    return (
        f"Running {drafts.code(drafts.shortened(action.text, 120))}." if action.text and action.kind != "edit" else ""
    )
