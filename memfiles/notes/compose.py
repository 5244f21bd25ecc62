"""From content to the text and the name of a new note."""

import hashlib
import os
import re
import unicodedata

from memfiles.notes import markdown
from memfiles.notes.note import Content
from memfiles.notes.parse import READERS
from memfiles.notes.prose import one_line
from memfiles.notes.yaml_values import write_key
from memfiles.repo.text import with_lf

# No vowels, so no words; no look-alikes. The second place is a digit, which tells the ending from a word.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_DIGITS = "23456789"
_PLACES = (_LETTERS, _DIGITS, *[_LETTERS + _DIGITS] * 3)
_SLUG_LENGTH = 48


def compose(content: Content) -> str:
    values = {name: getattr(content, name) for name in READERS if name != "title"}
    keys = [line for name, value in values.items() if is_set(value) for line in write_key(name, value)]
    lines = ["---", *keys, "---"] if keys else []
    lines.append(f"# {one_line(content.title)}")
    if body := markdown.trim(with_lf(content.body)):
        lines += ["", body]
    return "\n".join(lines) + "\n"


def is_set(value: object) -> bool:
    """Whether a key with this value is written. A confidence of 0 is."""
    return bool(value) or (value == 0 and value is not False)


def correction_body(*, tried: str = "", wrong_because: str = "", fix: str, trigger: str = "") -> str:
    return sectioned({"Tried": tried, "Wrong because": wrong_because, "Fix": fix, "Trigger": trigger})


def sectioned(texts: dict[str, str]) -> str:
    """A section for each text that isn't empty."""
    return "\n\n".join(f"## {name}\n{_contained(text)}" for name, text in texts.items() if text.strip())


def new_id(title: str, *, seed: str | None = None) -> str:
    """The title's slug and five characters, which are random unless there is a seed."""
    noise = os.urandom(5) if seed is None else hashlib.sha256(seed.encode()).digest()
    return f"{slug(title)}-" + "".join(place[byte % len(place)] for place, byte in zip(_PLACES, noise, strict=False))


def slug(title: str) -> str:
    """ASCII only, so that every file system and shell spells the name the same way."""
    plain = re.sub(r"['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", title.lower().replace("ł", "l")))
    words = "-".join(re.findall(r"[a-z0-9]+", plain))
    if len(words) > _SLUG_LENGTH:
        words = words[: _SLUG_LENGTH + 1].rsplit("-", 1)[0][:_SLUG_LENGTH]
    return words or "note"


def _contained(text: str) -> str:
    """A line such as a shell comment must not start a section of its own."""
    lines = markdown.trim(with_lf(text)).split("\n")
    return "\n".join(
        "\\" + line.lstrip() if not code and markdown.heading(line) else line
        for line, code in zip(lines, markdown.fenced(lines), strict=True)
    )
