"""Architecture decision records, in Nygard's form and in MADR's."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from memfiles.importers import blocks
from memfiles.importers.entry import Entry, Found, Problem, Source
from memfiles.notes import dates, front_matter, markdown, parse
from memfiles.notes.note import Content
from memfiles.notes.prose import one_line

_NUMBERED = re.compile(r"^(?:ADR[-_ ]?\d+\s*[-.:–—]?|\d+\s*[.:]|\d+ [-–—]|0\d+)\s+", re.IGNORECASE)
_LINK = re.compile(r"\[[^\[\]]*\]\(<?([^()#:>]+\.md)(?:#[^()]*)?>?\)")
_NUMBER = re.compile(r"(?i)(?:^|ADR[-_ ]?|#|\[)(\d{1,5})\b(?![-/.]\d)")
_REPLACED = re.compile(r"(?im)^[^\w\n]*(?:\w+[,.;] )?(?:super[sc]e+ded|replaced)\b[^\n]*?\bby\b[:*\s]*(.*)")
_REPLACES = re.compile(r"(?im)(?:^[^\w\n]*|[,.;] )(?:super[sc]e+des|replaces)\b[:*\s]*(.*)")
_PARTLY = re.compile(r"(?i)\b(?:partly|partially|in part)\b")
_ENDED = re.compile(r"(?im)^[^\w\n]*(super[sc]e+ded|replaced|deprecated|obsolete|retired|rejected|withdrawn|abandoned)")
_ACCEPTED = re.compile(
    r"(?i)\W*(accepted|approved|adopted|active|decided|implemented|done|final|super[sc]edes|replaces|amend)"
)


def is_record(text: str) -> bool:
    """Whether Markdown that could be anything has the sections of a decision record."""
    return all(re.search(rf"(?im)^#+ +{name}\b", text) for name in ("decision", "(?:context|status)"))


def names(file: str) -> tuple[str, ...]:
    """What other records may call the one in `file`."""
    folder, name = posixpath.split(file)
    number = re.match(r"(?i)(?:adr[-_ ]?)?(\d{1,5})\b", name.replace("_", "-"))
    return (file, f"{folder}#{int(number[1])}") if number else (file,)


def read(source: Source) -> Iterator[Found]:
    keys, text = front_matter.split(source.text, source.file)
    title, body = _title_and_body(keys, text, source.file)
    if not body and not text.strip():
        return
    status = _field("status", keys, body)
    created = None
    if written := _field("date", keys, body).split("\n")[0]:
        try:
            created = dates.read_stamp(written)
        except ValueError as error:
            line = source.text.count("\n", 0, max(source.text.find(written), 0)) + 1
            yield Problem(line, f"imported without its date: {error}", lost=False)

    whole = "\n".join(line for line in status.split("\n") if not _PARTLY.search(line))
    replaced = _REPLACED.search(whole)
    ended = replaced or _ENDED.search(whole)
    state = one_line(re.sub(r"\]\([^()]*\)|[\[*_]", "", status.split("\n")[0])).rstrip(".")
    # A decision that isn't settled must say so wherever its title is shown.
    unsettled = state and not ended and not _ACCEPTED.match(state) and len(state) <= 30
    successors = _references(replaced[1], source.file) if replaced else []
    older = [name for found in _REPLACES.findall(whole) for name in _references(found, source.file)]
    content = Content(
        kind="decision",
        title=f"{title} ({state.lower()})" if unsettled else title,
        body="\n\n".join(filter(None, [body, _metadata(keys)])),
        created=created,
        # A record doesn't say when it ended, only that it has. `link` puts the successor's date here.
        valid_until=source.now if ended else None,
        superseded_by=successors[0] if successors else None,
        reason=one_line(re.sub(r"\]\([^()]*\)|[\[*]", "", whole)) if ended else None,
        links={"related": tuple(_linked(body, source.file))},
    )
    yield Entry(
        content=content,
        line=1,
        seed=f"{posixpath.basename(source.file)}\n{title}\n{'' if source.outside else source.file}",
        stem=title,
        names=names(source.file),
        supersedes=() if unsettled or (ended and not replaced) else tuple(older),
    )


def _title_and_body(keys: Mapping[str, object], text: str, file: str) -> tuple[str, str]:
    first = next((block for block in blocks.parse(text) if block.kind == "heading"), None)
    title = keys.get("title")
    if first and (first.level == 1 or _NUMBERED.match(first.inner)):
        lines = text.split("\n")
        title, text = first.inner, "\n".join(lines[: first.line - 1] + lines[first.end - 1 :])
    if not isinstance(title, str) or not title.strip():
        title = re.sub(r"[-_]+", " ", re.sub(r"(?i)^(?:adr)?[-_\d]+(?=\D+\.)|\.\w+$", "", posixpath.basename(file)))
    return _NUMBERED.sub("", one_line(title)), markdown.trim(text)


def _field(name: str, keys: Mapping[str, object], body: str) -> str:
    """A value from the front matter, a section, a `Name: value` line or a table row, whichever is used."""
    if isinstance(value := keys.get(name), str):
        return value.strip()
    prose = markdown.without_code(re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", "", re.sub(r"(?<!`)`(?!`)", "", body)))
    if section := re.search(rf"(?ims)^#+ +\**{name}\W*?$(.*?)(?=^#|\Z)", prose):
        return section[1].strip()
    # Only the opening counts: further down, such a line belongs to the discussion.
    opening = re.split(r"(?im)^#+ +(?:context|decision)", prose)[0]
    line = re.search(rf"(?im)^[-*#>| ]*{name}[* ]*[:|][* ]*([^|\n]*)", opening)
    return line[1].strip() if line else ""


def _metadata(keys: Mapping[str, object]) -> str:
    """The front matter, such as who decided, as text."""
    lines = []
    for name, value in keys.items():
        try:
            text = value if isinstance(value, str) else ", ".join(parse.items(value or ""))
        except ValueError:
            text = str(value)
        if text:
            lines.append(f"- {name}: {one_line(text)}")
    return "\n".join(["## Record", *lines]) if lines else ""


def _linked(text: str, file: str) -> list[str]:
    folder = posixpath.dirname(file)
    return [posixpath.normpath(posixpath.join(folder, unquote(link))) for link in _LINK.findall(text)]


def _references(text: str, file: str) -> list[str]:
    """The records that a status line names, by link or by number."""
    folder = posixpath.dirname(file)
    return _linked(text, file) or [f"{folder}#{int(number)}" for number in _NUMBER.findall(text)]
