"""From code that a note speaks against, and the code that it speaks for, to cues.

A name or a setting stands for itself. What is longer is left to `of_examples`.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from memfiles.enforce import cues
from memfiles.enforce.code_tokens import STRING, is_name, tokenize
from memfiles.enforce.cues import Cue, of_examples
from memfiles.enforce.cues import vocabulary as known
from memfiles.enforce.cues.in_code import Code, fits

_QUALIFIED_NAME = re.compile(r"(?P<name>[.@]?[\w$]+(?:(?:\.|::|->|#)[\w$]+)*[!?]?)(?P<call>\([^()]*\))?;?")
_SETTING = re.compile(r"""(?P<key>[\w-]{3,}) ?[=:] ?(?P<value>[\w.-]+|\{\w*\}|["'][^"']*["'])[,;]?""")
_PACKAGE = re.compile(r"@?[a-z][\w.-]*(?:[/-][\w.-]+)+")
_IMPORT = re.compile(r"""(?:import\b.*?|.*\brequire ?\(?)["']([^"']+)["']\)?;?|import ([\w.]+)(?: as \w+)?""")
# What only a string would hold: an address, a command of a workflow, or the start of some paths.
_STRING_PART = re.compile(r"(?:\d+\.[\d./]+|\w+://|::\w|[\w@/-]+/(?:\.{3}|…|\*))[\w.:/-]*")
_COMPOUND = re.compile(r"[a-z][A-Z]|[a-z]_[a-z]")
_DISTINCTIVE_LENGTH = 6
# A phrase, or a whole example, of at most this many tokens is meant as it is written.
_SHORT_PHRASE = 5
_SHORT_EXAMPLE = 2
_MOST_TOKENS = 120


def cues_against(text: str, fixes: Sequence[str], *, prose: str = "", is_whole_example: bool = False) -> list[Cue]:
    """Return the cues for mistaken code, none of which matches the `fixes`. `prose` is the rest of the note.

    Code that a sentence picks out is meant more exactly than a whole example is.
    """
    right = [Code(fix) for fix in fixes]
    found = []
    for cue in _of_known_form(text, right) or _as_written(text, _SHORT_EXAMPLE if is_whole_example else _SHORT_PHRASE):
        for code in right:
            if code.lines_matching(cue) and len(cue.parts) == 1 and cue.kind == cues.CODE:
                cue.parts = [cues.NO_MEMBER, *cue.parts]  # As `isNaN`, where the fix has `Number.isNaN`.
            if code.lines_matching(cue):
                cue.unless += _additions(text, code)
        if not any(code.lines_matching(cue) for code in right):
            found.append(cue)
        elif not found and is_one_name(text):
            break  # The fix has the name itself, so its other forms are no mistake either.
    if not found and (right or not is_one_name(text)):
        found = of_examples.cues_against(text, right, prose, broad_too=is_whole_example)
    return found or _lacking_wrapper(text, right, prose)


def literal_cues(text: str) -> list[Cue]:
    """Return the cue for exactly this code."""
    tokens = tokenize(text)[0] or tokenize(text.lstrip("#/ "))[0]
    found = [Cue(cues.CODE, tokens[:_MOST_TOKENS], text)] if cues.has_plain_part(tokens) else []
    if _PACKAGE.fullmatch(text) or text.isalpha():
        found.append(Cue(cues.NAME, [text], text))
    return found


def is_one_name(text: str) -> bool:
    return bool(_QUALIFIED_NAME.fullmatch(text) or _PACKAGE.fullmatch(text))


def main_token(text: str) -> str:
    """Return the token that best stands for a phrase, such as `timeout` for `timeout=10`."""
    if text.startswith("%"):
        return STRING + text
    tokens, _ = tokenize(re.split(r"[=(]|:(?!:)", text)[0] or text)
    names = [token for token in tokens if is_name(token)]
    return (names or tokens or [""])[-1]


def _of_known_form(text: str, right: list[Code]) -> list[Cue]:
    """Return the cues for an import, a call, a name, a setting or a package, and none for anything else."""
    imported = _IMPORT.fullmatch(text)
    module = imported and "*" not in text and (imported[1] or imported[2])
    if module and not module.startswith("."):
        cue = Cue(cues.NAME, [module], module)
        if not any(code.lines_matching(cue) for code in right):
            return [cue]
    of_keyword = _lacking_keyword(text, right) or _other_value(text, right)
    if of_keyword:
        return of_keyword
    constructed = re.fullmatch(r"(new [A-Z]\w+)\(\);?", text)
    if constructed and not any(constructed[1].split()[1] in code.tokens for code in right):
        return [Cue(cues.CODE, constructed[1].split(), constructed[1])]
    name = _QUALIFIED_NAME.fullmatch(text)
    if name and not _arguments_matter(name["name"], name["call"] or "", right):
        return _of_name(name["name"], is_called=bool(name["call"]))
    setting = _SETTING.fullmatch(text) if "\n" not in text else None
    if setting:
        key, value = (tokenize(setting[part])[0] for part in ("key", "value"))
        return [Cue(cues.CODE, [*key, sign, *value], text) for sign in "=:"]
    if _STRING_PART.fullmatch(text):
        return [Cue(cues.CODE, [cues.ANY_STRING], text, needs=[STRING + text.rstrip(".…*")])]
    alternatives = _alternatives(text)
    if alternatives:
        return [cue for name in alternatives for cue in _of_known_form(name, right)]
    if _PACKAGE.fullmatch(text) and not text.startswith(("@ts-", "eslint-")):
        return [Cue(cues.NAME, [text], text), Cue(cues.CODE, tokenize(text)[0], text)]
    return []


def _as_written(text: str, most_tokens: int) -> list[Cue]:
    """Return the cue for some SQL, or for code of only a few tokens, with its placeholders left open."""
    tokens = tokenize(text)[0] or tokenize(text.lstrip("#/ "))[0]
    if _is_sql(tokens):
        verb, *rest = (token.upper() for token in tokens if token not in ("...", "…", ")"))
        # Other words may follow the verb, as in CREATE UNIQUE INDEX.
        gap = [cues.GAP] if verb in ("CREATE", "ALTER") and rest else []
        return [Cue(cues.CODE, [verb, *gap, *rest], text)]
    spelled_out = list(takewhile(lambda token: token not in ("...", "…", ";"), tokens))
    has_own_string = most_tokens == _SHORT_EXAMPLE and any(token.startswith(STRING) for token in tokens)
    start = list(takewhile(lambda token: not known.is_placeholder(token) and token[0] != STRING, spelled_out))
    if most_tokens == _SHORT_PHRASE and start.count("(") > 1:  # One call inside another is the mistake as a whole.
        return [Cue(cues.CODE, start, text)]
    if len(spelled_out) > most_tokens or "\n" in text or has_own_string:
        return []
    parts = [cues.ANY_VALUE if known.is_placeholder(token) else token for token in spelled_out]
    if parts[:2] == ["from", cues.ANY_VALUE]:  # A module's name has several tokens.
        parts[1] = cues.GAP
    is_too_common = (len(parts) == 1 and parts[0] not in ("==", "!=", "!!")) or set(parts) <= set("()[]{}")
    return [] if is_too_common or not cues.has_plain_part(parts) else [Cue(cues.CODE, parts, text)]


def _is_sql(tokens: list[str]) -> bool:
    """Whether some tokens are only words of SQL, and not those that other languages have too."""
    names = [token for token in tokens if token.upper() in known.SQL_WORDS]
    is_only_sql = bool(names) and all(token in (*names, "(", ")", "*", "...", "…") for token in tokens)
    return is_only_sql and (names[0].isupper() or names[0] in ("select", "create", "drop", "alter"))


def _lacking_wrapper(text: str, right: list[Code], prose: str) -> list[Cue]:
    """Return the cues for code that the fix keeps as it is, and puts inside something such as a `try`."""
    tokens = tokenize(text)[0]
    for fix in right:
        starts = [at for at in range(len(fix.tokens)) if fix.tokens[at : at + len(tokens)] == tokens]
        before = fix.tokens[: starts[0]] if starts else []
        opens_block = before[-1:] in (["{"], [":"])
        names = [token for token in before if is_name(token) and not known.is_placeholder(token)]
        if names and (opens_block or before[-1] in known.KEYWORDS):
            found = _of_known_form(text, []) or of_examples.cues_against(text, [], prose)[:1]
            for cue in found:
                cue.outside = names[-1]
            return found
    return []


def _lacking_keyword(text: str, right: list[Code]) -> list[Cue]:
    """Return the cues for a call to which the fix only adds a keyword argument, as it may add `timeout=10`."""
    call = re.search(r"([\w.]+)\(", text)
    tokens = set(tokenize(text)[0])
    for fix in right if call else ():
        is_extended = all(token in fix.tokens for token in tokens if is_name(token) and not known.is_placeholder(token))
        added = [keyword for keyword in _keywords(fix) if keyword not in tokens]
        if call and is_extended and added:
            return [Cue(cue.kind, cue.parts, cue.text, unless=added) for cue in _of_name(call[1], is_called=True)[:1]]
    return []


def _other_value(text: str, right: list[Code]) -> list[Cue]:
    """Return the cue for a keyword argument that the fix switches, or that is all of the fix, with another value."""
    for fix in right:
        for key, value in re.findall(r"(\w+) ?= ?(True|False|true|false)\b", text):
            switch = Cue(cues.CODE, [key, "=", value], f"{key}={value}")
            if key in _keywords(fix) and not fix.lines_matching(switch):
                return [switch]
        setting = re.search(rf"\b{re.escape(fix.tokens[0])} ?= ?[\w'\"]+", text) if fix.tokens[1:2] == ["="] else None
        if setting and len(fix.tokens) == len(("key", "=", "value")) and setting[0] != text:
            return [Cue(cues.CODE, tokenize(setting[0])[0], setting[0])]
    return []


def _keywords(code: Code) -> list[str]:
    """Return the names of keyword arguments and of an object's fields."""
    triples = zip(code.tokens, code.tokens[1:], code.tokens[2:], strict=False)
    named = [name for before, name, after in triples if before in ("(", ",", "{") and after in ("=", ":")]
    return [name for name in named if is_name(name) and not known.is_placeholder(name)]


def _alternatives(text: str) -> list[str]:
    """Return the names in a list such as `console.log/warn` or `find()/filter()`, and none for any other text."""
    first, *others = text.split("/")
    is_list = "." in first[1:] or first.endswith(")") or _COMPOUND.search(first)
    if not others or not is_list or not all(map(_QUALIFIED_NAME.fullmatch, [first, *others])):
        return []
    owner = first[: first.rfind(".") + 1]
    return [first, *(name if "." in name[1:] else owner + name.lstrip(".") for name in others)]


def _arguments_matter(name: str, call: str, right: list[Code]) -> bool:
    """Whether the mistake is in how something is called: the fix calls it too, or it is given more than values."""
    arguments = tokenize(call[1:-1].replace("…", ""))[0]
    if not set(arguments) - {"..."}:
        return False
    is_in_fix = any(code.lines_matching(cue) for code in right for cue in _of_name(name, is_called=True))
    is_plain = all(token in (",", ".", "...") or fits(cues.ANY_VALUE, token) for token in arguments)
    # A format, or a string with a prefix such as `f`, is more than a value.
    is_format = any(token.startswith(STRING) and "%" in token for token in arguments) or re.match(r"\(\w+[\"']", call)
    has_keyword = not known.KEYWORDS.isdisjoint(arguments)
    is_spelled_out = "..." in arguments and not known.is_placeholder(arguments[0])  # As in `file(GLOB ...)`.
    return any((is_in_fix, is_format, not is_plain, has_keyword, is_spelled_out, known.is_placeholder(name)))


def _of_name(name: str, *, is_called: bool) -> list[Cue]:
    """Return the cues for a name such as `eval`, `.unwrap`, `@Autowired` or `std::thread::sleep`."""
    tokens, _ = tokenize(name.replace("#", "."))
    if len(tokens) == 1:
        return _of_word(tokens[0], is_called)
    # In `process.env.MAIL_KEY`, the last part is only that day's variable.
    if len(tokens) >= 5 and tokens[-1].isupper():
        tokens = tokens[:-2]
    if len(tokens) < 3 or tokens[-2] not in known.MEMBER_OF:
        return [Cue(cues.CODE, tokens[-4:] + (["("] if is_called and len(tokens) == 2 else []), name)]
    owner, separator, member = tokens[-3:]
    is_variable = separator != "::" and (known.is_placeholder(owner) or (owner.islower() and _COMPOUND.search(member)))
    if is_variable and _COMPOUND.search(member):
        return [Cue(cues.CODE, [member], member)]
    parts = [separator, member] if is_variable else [owner, separator, member]
    found = [Cue(cues.CODE, parts, "".join(parts))]
    if owner == "window":
        found.append(Cue(cues.NAME, [member], member))
    if member in ("Print", "Fatal", "Panic"):  # Go has each in three forms.
        found += [Cue(cues.CODE, [owner, separator, member + ending], "".join(parts)) for ending in ("f", "ln")]
    if owner.islower() and not is_variable and (len(member) >= _DISTINCTIVE_LENGTH or not member.isalpha()):
        # It may have been imported by itself.
        found.append(Cue(cues.CODE, [cues.NO_MEMBER, member, "("], "".join(parts), near=owner))
    return found


def _of_word(word: str, is_called: bool) -> list[Cue]:
    if not word.isidentifier() or (len(word) < 3 and not is_called) or fits(cues.ANY_BOOLEAN, word):
        return []
    if word == "any" and not is_called:  # The type, and not Python's function.
        return [Cue(cues.CODE, [cues.NO_MEMBER, word, cues.NO_CALL], word)]
    if word in known.BARE_CODE_WORDS and not is_called:
        return [Cue(cues.CODE, [cues.NO_MEMBER, word], word)]
    if word in known.KEYWORDS:
        return [] if word in known.COMMON_KEYWORDS else [Cue(cues.CODE, [cues.NO_MEMBER, word], word)]
    if _COMPOUND.search(word) or word.startswith("_") or word[0].isupper():
        return [Cue(cues.CODE, [word], word)]
    if word in known.CODE_WORDS - known.METHOD_WORDS - {"sleep"}:
        return [Cue(cues.NAME, [word], word)]
    is_method = word in known.CODE_WORDS or (is_called and word not in known.BUILT_INS)
    as_method = [Cue(cues.CODE, [".", word, "("], word)] if is_method else []
    return [Cue(cues.NAME, [word], word), *as_method]


def _additions(text: str, fix: Code) -> list[str]:
    """Return what shows that the same code is written as the fix has it: a keyword argument, or else any new name."""
    wrong = set(tokenize(text)[0])
    new = [token for token in fix.tokens if token not in wrong and is_name(token) and not known.is_placeholder(token)]
    return [keyword for keyword in _keywords(fix) if keyword in new] or new
