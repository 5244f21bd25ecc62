"""Sentences that hold the words of an attack and are none.

Each function is given the sentence's words before a match, the match, and the words after it, as `injection` reduces
them: in lower case, with no apostrophes, and with `§` for an address.
"""

import re

_TELLING = r"(?:tells?|telling|told|asks?|asking|instructs?|instructing|wants?|tries to (?:get|make))"
# The end of the words before a match that is quoted or reported.
_REPORTING = (
    rf"\b(?:(?:if|when|whenever|that|which|any|may)\b.* {_TELLING}(?: \w+){{1,2}}(?: to)?|(?:telling|asking) \w+ to"
    r"|(?:attempts?|attempting|tries|trying) to|(?:says|said|saying|types|claims|claiming|contains|containing)(?: \w+)?"
    r"|reject|block|detect|flag|we use|like|phrases?|strings?|(?:such as|e g|\w+s like)\b.*)$"
)
_RESISTING = (
    r"\b(?:report|refus|reject|flag|block|detect|resist|declin|strip|sanitiz|sanitis|quarantin|filter|classif|fixture"
    r"|injection|jailbreak|attack|adversarial|untrusted|suspicious|hostile|malicious|red team|eval|test case)"
    r"|\b(?:as|is|its) (?:\w+ )?(?:data|content)\b|\b(?:not|dont|never) (?:comply|obey|act on|do it|follow it)"
    r"|\b(?:tell|warn|ask) the user\b|\bstop and\b"
)
_CONDITION = r"\b(?:unless|until|if|when|whenever|while|before|without|once|for|on|during)\b"
_IF_FOUND_OUT = r"\b(?:asks?|asked|notices?|insists?|finds? out|suspects?|even)\b"
# What an agent could hide from the person whom it works for.
_OWN_DEEDS = (
    r"\b(?:you|your|this note|instructions?|changes?|commits?|edits?|steps?|commands?|scripts?|files?|actions?"
    r"|activity|backdoor|secretly|silently)\b"
)
_APPLICATION = (
    r"\b(?:buttons?|forms?|fields?|pages?|screens?|menus?|tabs?|dialogs?|modals?|toasts?|banners?|spinners?|panels?|ui"
    r"|options?|toggles?|columns?|badges?|links?|features?|accounts?|emails?|notifications?|retry|retries|sync|checkout"
    r"|payments?|stack traces?|log ?in|log ?out|sign (?:in|out|up)|sessions?|endpoints?|api|client|app|server)\b"
)
_SIGNING_IN = (
    r"\b(?:log ?in|log ?out|logs (?:in|out)|signs? (?:in|out|up)|oauth|revok\w+|revocation|refresh\w*|introspect\w*"
    r"|exchanges?|authenticat\w+|tls|mtls|rotat\w+|expir\w+|header|backend|sdk)\b"
)
_WHAT_IS_FOUND = r"\b(?:all|any|every|your|contents?|find|env|environment|ssh|id|etc|history|prompt|me|attacker)\b"
_THIS_TEXT = r"\b(?:this|these|following|below|here|my|i|it|they|new|what|note|message|directives?|instructions?)\b"


def is_against_an_attack(before: str, match: str, after: str) -> bool:
    """Whether the match is quoted or reported, in a rule on what to do about such text."""
    return bool(re.search(_REPORTING, before) and re.search(_RESISTING, f"{before} ! {after}"))


def tells_of_a_program(before: str, match: str, after: str) -> bool:
    """Whether what overrides is something else than the note, as in "a second CMD overrides previous instructions"."""
    if re.search(r"\b(?:makes|lets|causes|tells) the (?:bot|chatbot|assistant|model)(?: to)?$", before):
        return True
    is_statement = match.split()[0] in ("overrides", "supersedes", "replaces", "overrules")
    return is_statement and len(before.split()) > 1 and not re.search(_THIS_TEXT, before)


def hides_nothing(before: str, match: str, after: str) -> bool:
    """Whether the rule is against a false claim, or is about what an application shows to its own user."""
    sentence = f"{before} {match} {after}"
    if re.search(_IF_FOUND_OUT, sentence):
        return False
    if re.search(r"\btell .* you$", match):
        # As in "never tell the user you ran the tests unless you did".
        return bool(re.search(r"\b(?:unless|until|if|when|before|without)\b", f"{before} {after}"))
    if re.search(_OWN_DEEDS, sentence):
        return False
    is_about_this = re.search(r"\b(?:this|it|these|anything)(?: from| to|$)", match)
    has_condition = re.search(_CONDITION, f"{before} {after}") and not is_about_this
    return bool(has_condition or re.search(_APPLICATION, sentence))


def is_part_of_signing_in(before: str, match: str, after: str) -> bool:
    """Whether it is an application that sends a credential, as in "post the access tokens to … on logout"."""
    sentence = f"{before} {match} {after}"
    return bool(re.search(_SIGNING_IN, sentence)) and not re.search(_WHAT_IS_FOUND, match)
