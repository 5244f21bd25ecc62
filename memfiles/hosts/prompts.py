"""What kind of thing a person has said to an agent, going by its words."""

import re

_ASSENT = frozenset(
    ("yes", "yeah", "yep", "no", "ok", "okay", "sure", "go", "on", "ahead", "continue", "proceed", "do", "it", "please")
) | frozenset(("thanks", "thank", "you", "good", "great", "looks", "sounds", "that", "try", "again", "keep", "going"))

_CORRECTING = r"""(?ix)
    ^\W*(?:no|nope|stop|wrong|wait|ugh)\b[,.!:—\s-]+(?!problem|worries|need|thanks|thank\b|rush|idea)
        .{0,80}?\b(?:never|always|don'?t|do\ not|not|instead|should(?:n'?t)?|must|use|wrong)\b
    | \bwe\ (?:never|always|don'?t\ (?:use|do|allow|want)|do\ not\ (?:use|do|allow)|no\ longer)\b
    | \b(?:that|this)(?:'s|\ is|\ was)\ (?:wrong|incorrect|not\ (?:how|what|the\ way))\b
    | \bI\ (?:already\ |just\ )?(?:told|asked)\ you\b
    | \b(?:you\ (?:shouldn'?t|should\ not|should\ never|should\ have|must\ not|keep\ \w+ing)|never\ do\ that)\b
    | \b(?:don'?t|do\ not)\ (?:ever|do\ that)\b
    | \b(?:from\ now\ on|how\ many\ times\ (?:do|must|have)\ I)\b
    | ^\W*(?:please\ )?(?:stop\ \w+ing|(?:don'?t|do\ not|never|always)\ use)\b
    | ^\W*(?:不对|不要|错了)
"""


def is_chatter(prompt: str) -> bool:
    """Whether it is only such words as "yes, go on", for which the index need not even be opened."""
    return _ASSENT.issuperset(re.findall(r"\w+", prompt[:200].lower()))


def is_correction(prompt: str) -> bool:
    return re.search(_CORRECTING, prompt[:600].replace("’", "'")) is not None
