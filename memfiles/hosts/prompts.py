"""What kind of thing a person has said to an agent, going by its words.

Two parts of memfiles ask whether the person corrects the agent, and they need different answers:

- The prompt hook asks `is_correction` of a whole prompt. It only suggests recording, and the agent judges, so any
  sign of a correction will do, even "don't do that".
- `learn` writes a draft in the person's own words. It asks of each sentence whether it opens with an objection, which
  is cut off, and whether it states a rule. What is left makes the draft's key, so a change to those patterns can bring
  back a draft that was rejected.

Both are built from the phrases at the top. The patterns stay text, so that a hook compiles only the one that it uses.
"""

import re

# How much of a prompt the hook reads.
_CHATTER_CHARACTERS = 200
_CORRECTION_CHARACTERS = 600

_ASSENT_TEXT = """yes yeah yep no ok okay sure go on ahead continue proceed do it please
thanks thank you good great looks sounds that try again keep going"""
_ASSENT = frozenset(_ASSENT_TEXT.split())

# The phrases that the hook and `learn` share.
_PROTEST = r"(?:no|nope|stop|wrong|wait|ugh)"
_THAT_IS = r"(?:that|this)(?:'s| is| was)"
_THAT_IS_WRONG = rf"{_THAT_IS} (?:wrong|incorrect)"
_ALREADY = r"(?:already |just )?"
_DO_NOT = r"(?:don'?t|do not)"
_NEVER_OR_ALWAYS = r"(?:never|always)"
_FROM_NOW_ON = r"\bfrom now on\b"
_STOP_DOING = r"stop \w+ing\b"
_WRONG_IN_CHINESE = r"(?:不对|错了)"

# For the hook: signs of a correction, whether or not it says what to do instead.
_CORRECTION_SIGNS = (
    # "No, use the logger", but not "No problem".
    rf"^\W*{_PROTEST}\b[,.!:—\s-]+(?!problem|worries|need|thanks|thank\b|rush|idea)"
    rf".{{0,80}}?\b(?:{_NEVER_OR_ALWAYS}|{_DO_NOT}|not|instead|should(?:n'?t)?|must|use|wrong)\b",
    rf"\bwe (?:{_NEVER_OR_ALWAYS}|{_DO_NOT} (?:use|do|allow)|don'?t want|no longer)\b",
    rf"\b{_THAT_IS_WRONG}\b",
    rf"\b{_THAT_IS} not (?:how|what|the way)\b",
    rf"\bI {_ALREADY}(?:told|asked) you\b",
    r"\byou (?:shouldn'?t|should not|should never|should have|must not|keep \w+ing)\b",
    r"\bnever do that\b",
    rf"\b{_DO_NOT} (?:ever|do that)\b",
    _FROM_NOW_ON,
    r"\bhow many times (?:do|must|have) I\b",
    rf"^\W*(?:please )?(?:{_STOP_DOING}|(?:{_DO_NOT}|{_NEVER_OR_ALWAYS}) use\b)",
    rf"^\W*(?:{_WRONG_IN_CHINESE}|不要)",
)

# For `learn`: words that open a sentence only to object. Each pattern ends where the sentence proper begins.
_OBJECTIONS = (
    rf"(?:{_PROTEST}|no+|again|actually|hold on|{_THAT_IS_WRONG})\s*(?:[,.!:;—–]+|\s-+|$)",
    r"actually (?=we\b|use\b|don'?t|never)",
    rf"no (?={_DO_NOT}|{_NEVER_OR_ALWAYS}|use\b|we\b)",
    r"(?:that|this)(?:'s| is) not (?:right|correct|how we [\w ]{1,30})(?:[,.!:;—–]+|$)",
    rf"I(?:'ve)? {_ALREADY}told you(?: before| already)?(?: to\b| that\b|[,.!:]|(?= (?:not|never|we)\b))",
    rf"(?:{_WRONG_IN_CHINESE}|不是)[，。！,!]",
)

_CLAUSE_START = r"(?:^|[,;:—–] ?| - |\b(?:and|but|so|please) )"
# For `learn`: rules which say that they hold beyond this task.
_STANDING_RULES = (
    rf"{_CLAUSE_START}(?:{_NEVER_OR_ALWAYS}|don'?t ever) (?!mind|seen|heard|been)\w",
    _FROM_NOW_ON,
    rf"\b(?:we|you) (?:should|must) {_NEVER_OR_ALWAYS}\b",
    rf"\bwe {_NEVER_OR_ALWAYS} (?!\w+ed\b|got|did|had|saw|get\b)",
    r"\b(?:we|(?:this|our) (?:repo|project|codebase|team)) "
    r"(?:only |no longer |do(?:es)?(?:n'?t| not) )?(?:use|allow)s?\b",
    r"(?:永远|一律|总是|以后)(?:不要|都|要|用)",
)
# For `learn`: orders, which are rules only in answer to something that the agent did.
_DIRECTIVES = (
    rf"{_CLAUSE_START}{_DO_NOT} (?:use|run|edit|modify|touch|call|add|commit|push|mock|import|hard-?code|put)\b",
    rf"{_CLAUSE_START}{_STOP_DOING}",
    rf"{_CLAUSE_START}(?:use|run|call|put|prefer) .*(?:\binstead\b|\brather than\b|, not\b)",
    r"\b(?:must|should(?:n'?t| not)) (?:not|be|go|use|run|edit) ",
    r"\b(?:has|have) to (?:go|use|run)\b",
    r"不要用",
)


def is_chatter(prompt: str) -> bool:
    """Whether it is only such words as "yes, go on", for which the index need not even be opened."""
    words = re.findall(r"\w+", prompt[:_CHATTER_CHARACTERS].lower())
    return _ASSENT.issuperset(words)


def is_correction(prompt: str) -> bool:
    """Whether a prompt shows any sign of correcting the agent."""
    start = with_plain_apostrophes(prompt[:_CORRECTION_CHARACTERS])
    return bool(_any_of(_CORRECTION_SIGNS).search(start))


def opens_with_objection(sentence: str) -> bool:
    """Whether a sentence starts with such words as "No," or "I told you to"."""
    return bool(_any_of(_OBJECTIONS).match(sentence))


def without_objections(sentence: str) -> str:
    """Return a sentence from after the objections that open it."""
    while objection := _any_of(_OBJECTIONS).match(sentence):
        sentence = sentence[objection.end() :].lstrip()
    return sentence


def is_standing_rule(sentence: str) -> bool:
    """Whether a sentence says that it holds beyond this task, as "We never use pip" does."""
    return bool(_any_of(_STANDING_RULES).search(sentence))


def is_directive(sentence: str) -> bool:
    """Whether a sentence gives an order that may hold only for this task, as "Don't use tables" does."""
    return bool(_any_of(_DIRECTIVES).search(sentence))


def with_plain_apostrophes(text: str) -> str:
    """Return a text with the one apostrophe that these patterns know."""
    return text.replace("’", "'")


def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)
