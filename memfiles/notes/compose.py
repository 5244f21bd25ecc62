"""From content to text: a new note, its name, and YAML that reads back as it was written."""

import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence

import yaml

from memfiles.notes import markdown
from memfiles.notes.front_matter import single_quoted
from memfiles.notes.note import Content
from memfiles.notes.parse import READERS
from memfiles.notes.prose import one_line
from memfiles.repo.text import with_lf

# The characters of an id's ending: no vowels, so no words, and no look-alikes. The second place is a digit, which
# tells the ending from a word.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_DIGITS = "23456789"
_EITHER = _LETTERS + _DIGITS
_ENDING_ALPHABETS = (_LETTERS, _DIGITS, _EITHER, _EITHER, _EITHER)
_SLUG_LENGTH = 48

# What needs no quotes in YAML, unless it is one of the words that have a type.
_PLAIN = re.compile(r"[^\W\d][\w./*@+()' -]*(?::[\w./-]+)?(?<! )|\.[\w/*-][\w./*-]*")
_TYPED_WORDS = ("true", "false", "yes", "no", "on", "off", "null", "y", "n", ".inf", ".nan")
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def compose(content: Content) -> str:
    """Return the text of a note's file."""
    lines = []
    for name in READERS:
        value = getattr(content, name)
        if name != "title" and is_set(name, value):
            lines += write_key(name, value)
    if lines:
        lines = ["---", *lines, "---"]
    lines.append(f"# {one_line(content.title)}")
    body = markdown.trim(with_lf(content.body))
    if body:
        lines += ["", body]
    return "\n".join(lines) + "\n"


def is_set(name: str, value: object) -> bool:
    """Whether a key with this value is written. A confidence of 0 is, and so is `remind: false`."""
    if value is False:
        return name == "remind"
    return bool(value) or value == 0


def write_key(name: str, value: object, indent: str = "") -> list[str]:
    """Return the lines of YAML for a key and its value."""
    lines = [f"{indent}{name}:"]
    if isinstance(value, Mapping):
        for key, item in value.items():
            lines += write_key(key, item, indent + "  ")
    elif isinstance(value, str) or not isinstance(value, Sequence):
        lines[0] += f" {write_scalar(value)}"
    elif value:
        lines += [f"{indent}  - {write_scalar(item)}" for item in value]
    else:
        lines[0] += " []"
    return lines


def write_scalar(value: object) -> str:
    """Return one value as YAML, quoted wherever any reader might take it for something else."""
    if isinstance(value, float) and value == 1:
        return "1"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = _PLAIN.fullmatch(value) and value.lower() not in _TYPED_WORDS
    if is_plain or _STAMP.fullmatch(value):
        return value
    if value.isprintable():
        return single_quoted(value)
    escaped = yaml.dump(value, default_style='"', allow_unicode=True, width=1 << 30)
    return escaped.strip()


def correction_body(*, tried: str = "", wrong_because: str = "", fix: str, trigger: str = "") -> str:
    """Return the sections of a correction."""
    return sectioned({"Tried": tried, "Wrong because": wrong_because, "Fix": fix, "Trigger": trigger})


def sectioned(texts: dict[str, str]) -> str:
    """Return a body with a section for each text that isn't empty."""
    sections = []
    for name, text in texts.items():
        if text.strip():
            sections.append(f"## {name}\n{_escape_headings(text)}")
    return "\n\n".join(sections)


def new_id(title: str, *, seed: str | None = None) -> str:
    """Return the title's slug and five characters, which are random unless there is a seed."""
    noise = os.urandom(len(_ENDING_ALPHABETS))
    if seed is not None:
        noise = hashlib.sha256(seed.encode()).digest()
    ending = ""
    for alphabet, byte in zip(_ENDING_ALPHABETS, noise, strict=False):
        ending += alphabet[byte % len(alphabet)]
    return f"{slug(title)}-{ending}"


def slug(title: str) -> str:
    """Return a title's first words in ASCII, so that every file system and shell spells them the same way."""
    decomposed = unicodedata.normalize("NFKD", title.lower().replace("ł", "l"))
    unaccented = re.sub(r"['’\u0300-\u036f]", "", decomposed)
    name = "-".join(re.findall(r"[a-z0-9]+", unaccented))
    if len(name) > _SLUG_LENGTH:
        whole_words = name[: _SLUG_LENGTH + 1].rpartition("-")[0]
        name = whole_words or name[:_SLUG_LENGTH]
    return name or "note"


def _escape_headings(text: str) -> str:
    """Return a section's text in which no line, such as a shell comment, starts a section of its own."""
    lines = markdown.trim(with_lf(text)).split("\n")
    for number, is_code in enumerate(markdown.fenced(lines)):
        if not is_code and markdown.heading(lines[number]):
            lines[number] = "\\" + lines[number].lstrip()
    return "\n".join(lines)
