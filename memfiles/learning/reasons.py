"""The reason in a revert's message, and whether it names a fault."""

import re

from memfiles.notes.prose import closed, sentences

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
