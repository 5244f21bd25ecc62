"""A note's sections as examples and clauses, and what they recommend."""

import re
from itertools import pairwise
from typing import NamedTuple

from memfiles.enforce.cues import clauses, of_code, of_commands
from memfiles.enforce.cues import vocabulary as known
from memfiles.enforce.cues.clauses import Clause, Phrase
from memfiles.notes import markdown
from memfiles.notes.prose import sentences

_MOST_CHARACTERS = 2000
# The share of a text's characters that are brackets and operators, above which it is code.
_CODE_SHARE = 0.08
# Several lines are code unless this many words at their start are prose.
_OPENING_WORDS = 4
_CODE_SIGNS = "()[]{}=;<>!&|+*?:"
_STRING_OR_COMMENT = r"""(["'`]).*?\1|(?:#|//) .*"""
_AROUND_COMMAND = r"^(?i:ran|run|used) |(?<=\w)\.$"
_OPENING_KEYWORD = r"(?:import|from|export|const|let|var|def|class|throw|raise|return|async|type|assert|void|delete) "


class Section(NamedTuple):
    """Whole examples of code or commands, and the clauses of each sentence of the prose, which has `length` words."""

    examples: list[str]
    sentences: list[list[Clause]]
    length: int = 0

    def clauses(self, side: str) -> list[Clause]:
        """Return the clauses on one side that have a phrase."""
        return [clause for sentence in self.sentences for clause in sentence if clause.side == side and clause.phrases]


class Fixes(NamedTuple):
    """The commands, the code and the arguments that a note speaks for, and its prose beside the Tried."""

    commands: list[str]
    code: list[str]
    arguments: list[str]
    prose: str


def read(text: str, side: str, *, is_rule: bool = False) -> Section:
    """Return a section's code blocks, or all of it if it is only code, and the clauses of the rest."""
    text = text[:_MOST_CHARACTERS]
    if is_code(text):
        return Section([text], [], len(text.split()))
    only_span = re.fullmatch(r"`([^`]+)`\.?", text)
    if only_span and side == clauses.AGAINST:
        return Section([only_span[1]], [])
    if side == clauses.AGAINST and _is_only_command(text):
        return Section([re.sub(_AROUND_COMMAND, "", text)], [])
    blocks: list[list[str]] = [[]]
    paragraphs = [""]
    lines = text.split("\n")
    for line, is_fenced in zip(lines, markdown.fenced(lines), strict=True):
        if is_fenced and markdown.is_fence(line):
            blocks.append([])
        elif is_fenced:
            blocks[-1].append(line)
        elif re.match(r"\s*(?:[-*+]|\d+[.)]) |\s*$", line):
            paragraphs.append(line.lstrip(" -*+"))
        else:
            paragraphs[-1] += f" {line}"
    examples = ["\n".join(block) for block in blocks if block]
    said = [sentence for paragraph in paragraphs for sentence in sentences(paragraph)]
    length = len(" ".join(said).split())
    return Section(examples, [clauses.read(sentence, side, is_rule=is_rule) for sentence in said], length)


def is_code(text: str) -> bool:
    """Whether a text is code that was pasted with no backticks."""
    has_spans = text.count("`") > 1 and not text.rstrip().endswith((")", ";", "`"))
    plain = re.sub(_STRING_OR_COMMENT, "''", text[:_MOST_CHARACTERS])
    words = plain.split()
    if text.startswith("`") or has_spans or not words:
        return False
    if words[1:2] in (["instanceof"], ["as"], ["is"]) and len(words) == 3 and known.is_placeholder(words[0]):
        return True
    if words[1:2] == ["="] and len(words) == 3:
        return True
    signs = sum(char in _CODE_SIGNS for char in plain)
    if re.match(_OPENING_KEYWORD, text):
        return not _has_prose(words) and (signs > 0 or "''" in plain or len(words) == 2)
    is_advice = words[0].lower() in known.FUNCTION_WORDS | known.ACTING and words[0] not in known.KEYWORDS
    is_advice = is_advice and not (words[1:] and words[1][0] in _CODE_SIGNS)
    has_lines = "\n" in plain.strip() and signs > 1 and not _has_prose(words[:_OPENING_WORDS])
    return not is_advice and (has_lines or (not _has_prose(words) and signs > _CODE_SHARE * len(plain)))


def _is_only_command(text: str) -> bool:
    """Whether a text is a well-known program and its arguments, with no word that makes it a sentence."""
    program, *arguments = re.sub(_AROUND_COMMAND, "", text).split() or [""]
    prose = (known.FUNCTION_WORDS | known.HARMS | known.KINDS_OF_THING) - known.SUBCOMMANDS
    is_plain = all(re.fullmatch(r"[\w./:=@+*-]+", word) and word not in prose for word in arguments)
    return program in known.PROGRAMS and is_plain and not known.SUBCOMMANDS.isdisjoint(arguments[:1])


def _has_prose(words: list[str]) -> bool:
    """Whether two plain words stand before the start of a third, as in code they do only with a keyword."""
    is_plain = [word.isalpha() and word not in known.KEYWORDS for word in words]
    return any(is_plain[at] and is_plain[at + 1] and words[at + 2][0].isalnum() for at in range(len(words) - 2))


def fixes_in(recommending: list[Section], prose: str) -> Fixes:
    """Return what some sections speak for."""
    texts = [example for section in recommending for example in section.examples]
    arguments = []
    for section in recommending:
        for clause in section.clauses(clauses.FOR):
            texts += with_flags_joined([phrase for phrase in clause.phrases if not phrase.is_missing])
            arguments += passed_arguments(clause)
    commands = [text for text in texts if of_commands.is_command(text)]
    return Fixes(commands, [text for text in texts if text not in commands], arguments, prose[:_MOST_CHARACTERS])


def with_flags_joined(named: list[Phrase]) -> list[str]:
    """Return the phrases' texts. Flags that are named beside one command, as in "run X with -y", become part of it."""
    flags = [phrase.text for phrase in named if of_commands.is_flags(phrase.text)]
    others = [phrase.text for phrase in named if phrase.text not in flags]
    commands = [text for text in others if of_commands.is_command(text)]
    if not flags or len(commands) != 1:
        return others + flags
    return [text for text in others if text not in commands] + [f"{commands[0]} {flag}" for flag in flags]


def passed_arguments(clause: Clause) -> list[str]:
    """Return what a clause says to pass to something, such as `timeout` in "always pass a timeout"."""
    found = []
    for phrase in clause.phrases:
        is_keyword = re.fullmatch(r"\w+(?: ?=|: ).*", phrase.text)
        if is_keyword or (not known.PASSING.isdisjoint(phrase.before) and not phrase.is_place):
            found.append(of_code.main_token(phrase.text))
    words = [word for word in clause.words if word not in known.ARTICLES and word != "explicit"]
    objects = [word for verb, word in pairwise(words) if verb in known.PASSING and word not in known.FUNCTION_WORDS]
    return found or [word for word in objects[:1] if word.isalpha()]
