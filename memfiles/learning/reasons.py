"""The reason in a revert's message, and whether it names a fault."""

import re

from memfiles.notes.prose import closed, sentences

_MOST_SENTENCES = 3
_MOST_CHARACTERS = 500
_LEAST_DETAIL = 4

# Reverts that take back no mistake: scaffolding, a slip of the hand, or a change that will come again.
ROUTINE = re.compile(
    r"""(?ix)\b(?: temporar\w+ | wip | tmp | do\ not\ merge | wrong\ branch | bump\ (?:the\ )?version
    | no\ longer\ (?:needed|necessary|required) | (?:needed|necessary|required)\ any\ ?more
    | (?:pushed|merged|committed)\ (?:by\ (?:mistake|accident)|too) | accidentally\ (?:pushed|merged|committed)
    | re-?(?:land|appl|submi)\w+ | (?:now|since|has\ been|has\ this)\ (?:been\ )?(?:fixed|released|resolved)
    | fixed\ upstream | (?:after|until)\ the\ (?:next\ )?release )\b"""
)
_FAULT = re.compile(
    r"""(?ix)\b(?: br(?:eak|oke)\w* | regress\w+ | fail\w* | crash\w* | leak\w* | hang\w* | deadlock\w* | rac[ey]
    | slow\w* | caus\w+ | wrong\w* | incorrect\w* | errors? | bugs? | flak\w+ | corrupt\w* | stale | incompatib\w+
    | unsafe | insecure | lock(?:s|ed)? | los[est]+ | prevent\w* | misleading | time[sd]?\ ?outs? | problem\w*
    | (?:does|did|do|wo|ca|is)(?:n't|\ ?not)\ (?:work|support|handle|build|compile|exist|safe) | because
    | (?:depend|rel[yi])\w*\ on | still\ (?:need|use|require)\w* | introduce[sd] | (?:leads?|led)\ to
    | result(?:s|ed)\ in )\b"""
)
# With only these, a message says that something went wrong and not what.
_VAGUE = re.compile(
    r"""(?ix)\b(?: an? | the | this | that | it|its | is|are|was|were|be|been | to|of|on|in|for|with|and|so|but|as|by|at
    | we|i|s|t|can|have|has|not|some|there|now|until|seems?|like|looks?|which|let|out|up | revert\w* | change[sd]?
    | commit | pr | ci | builds? | tests? | main | master | merged? | fix\w* | issues? | figure | investigat\w+ )\b"""
)
_STOCK = re.compile(
    r"""(?imx) (?:this\ )?(?:partially\ )?reverts?\ (?:commits?\s+)?[0-9a-f]{7,64}(?:\s*\(".*?"\))?
        (?:,\s+reversing\s+changes\s+made\s+to\s+[0-9a-f]+)?[.,]?
    | ^\W*(?:cc|change-id|refs?|bug|see(?:\ also)?|links?|closes|fix(?:es)?|resolves|reverts)\b:?\s+\S*[\#@/\d<].*
    | ^[\w-]+-by:.* | ^\[[^\]]+\]:\ .* | ^\W*(?:revert|reapply)\ ".* | ^\(cherry.picked.* | ^\#+\ .* | ^-{3,}$
    | ^(?:reason(?:\ for\ revert(?:ing)?)?):\s* | ^(?:>|\ {4}|\t|https?://|follow-up\ to\ ).*
    """
)
_ASIDES = re.compile(r"(?s)<!--.*?-->|```.*?```|Original change's description:.*")
_REFERENCE = re.compile(r"https?://\S+|\S*#\d+|\b[0-9a-f]{7,}\b")


def reason(body: str) -> str:
    """A few sentences of prose, from the one before the first that names a fault."""
    text = _STOCK.sub("", _ASIDES.sub("", body[:20_000]))
    text = re.sub(r"\[([^\]]+)\](?:\([^)]*\)|\[\w*\])", r"\1", text)
    found = [sentence for paragraph in re.split(r"\n\s*\n", text) for sentence in sentences(paragraph)]
    found = [closed(sentence.lstrip("*- ").rstrip(":")) for sentence in found if _words(sentence) >= 3]
    first = next((at for at, sentence in enumerate(found) if fault(sentence)), 0)
    kept = [sentence for sentence in found[max(first - 1, 0) :] if len(sentence) <= _MOST_CHARACTERS]
    text = " ".join(kept[:_MOST_SENTENCES])
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+ ", text) else text


def fault(text: str) -> bool:
    """Whether it says what went wrong. "This broke the build" says only that something did."""
    return bool(_FAULT.search(text)) and _words(_VAGUE.sub("", _FAULT.sub("", text))) >= _LEAST_DETAIL


def _words(text: str) -> int:
    return len(re.findall(r"[\u3040-\u9fff]|[^\W\d]+", _REFERENCE.sub("", text)))
