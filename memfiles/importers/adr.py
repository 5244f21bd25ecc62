"""Architecture decision records, in Nygard's form and in MADR's."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from memfiles.importers import Found, SourceFile, SourceNote, SourceProblem, document, records
from memfiles.notes import dates, front_matter, markdown, parse
from memfiles.notes.note import Content
from memfiles.notes.prose import one_line

# A record's number: before its title, in its file's name, and where a status refers to it.
_NUMBER_IN_TITLE = re.compile(r"^(?:ADR[-_ ]?\d+\s*[-.:–—]?|\d+\s*[.:]|\d+ [-–—]|0\d+)\s+", re.IGNORECASE)
_NUMBER_IN_NAME = re.compile(r"(?i)(?:adr[-_ ]?)?(\d{1,5})\b")
_NUMBER_IN_STATUS = re.compile(r"(?i)(?:^|ADR[-_ ]?|#|\[)(\d{1,5})\b(?![-/.]\d)")
_NUMBER_OR_EXTENSION = re.compile(r"(?i)^(?:adr)?[-_\d]+(?=\D+\.)|\.\w+$")

_LINK = re.compile(r"\[[^\[\]]*\]\(<?([^()#:>]+\.md)(?:#[^()]*)?>?\)")
_LINK_OR_EMPHASIS_MARKS = re.compile(r"\]\([^()]*\)|[\[*]")
_LONE_BACKTICK = re.compile(r"(?<!`)`(?!`)")
_COMMENT = re.compile(r"(?s)<!--(?:(?!<!--).)*?-->")

_REPLACED = re.compile(r"(?im)^[^\w\n]*(?:\w+[,.;] )?(?:super[sc]e+ded|replaced)\b[^\n]*?\bby\b[:*\s]*(.*)")
_REPLACES = re.compile(r"(?im)(?:^[^\w\n]*|[,.;] )(?:super[sc]e+des|replaces)\b[:*\s]*(.*)")
_PARTLY = re.compile(r"(?i)\b(?:partly|partially|in part)\b")
_ENDED = re.compile(r"(?im)^[^\w\n]*(super[sc]e+ded|replaced|deprecated|obsolete|retired|rejected|withdrawn|abandoned)")
_ACCEPTED = re.compile(
    r"(?i)\W*(accepted|approved|adopted|active|decided|implemented|done|final|super[sc]edes|replaces|amend)"
)
# A longer status is prose, and not the name of a state.
_STATE_CHARACTERS = 30


class _DecisionStatus:
    """What a record's status says. `file` is the record's, since links to other records start there."""

    def __init__(self, text: str, file: str) -> None:
        self._file = file
        lines = text.split("\n")
        self._first_line = lines[0]
        # A record that is partly superseded still holds.
        self._text = "\n".join(line for line in lines if not _PARTLY.search(line))
        self._replaced = _REPLACED.search(self._text)
        self.has_ended = bool(self._replaced or _ENDED.search(self._text))

    def reason(self) -> str | None:
        """Return the status as plain text, if it says that the decision has ended."""
        if not self.has_ended:
            return None
        return one_line(_LINK_OR_EMPHASIS_MARKS.sub("", self._text))

    def unsettled_state(self) -> str | None:
        """Return a state such as "proposed", or None if the decision is accepted or has ended."""
        plain = _LINK_OR_EMPHASIS_MARKS.sub("", self._first_line).replace("_", "")
        state = one_line(plain).rstrip(".")
        if self.has_ended or _ACCEPTED.match(state) or len(state) > _STATE_CHARACTERS:
            return None
        return state.lower() or None

    def successor(self) -> str | None:
        """Return the name of the record that replaced this one."""
        if not self._replaced:
            return None
        return next(iter(self._references(self._replaced[1])), None)

    def predecessors(self) -> tuple[str, ...]:
        """Return the names of the records that this one replaced. One that never took effect replaced none."""
        if self.unsettled_state() or (self.has_ended and not self._replaced):
            return ()
        found = []
        for text in _REPLACES.findall(self._text):
            found += self._references(text)
        return tuple(found)

    def _references(self, text: str) -> list[str]:
        """Return the records that a text names, by link or else by number."""
        numbered = [_name_by_number(self._file, number) for number in _NUMBER_IN_STATUS.findall(text)]
        return _linked_files(text, self._file) or numbered


def detect(source: SourceFile) -> bool:
    """Whether Markdown that could be anything has the sections of a decision record."""
    if not document.is_markdown(source):
        return False
    has_decision = re.search(r"(?im)^#+ +decision\b", source.text)
    return bool(has_decision and re.search(r"(?im)^#+ +(?:context|status)\b", source.text))


def read(source: SourceFile) -> Iterator[Found]:
    """Yield a record's one note."""
    keys, text = front_matter.split(source.text, source.file)
    if not text.strip():
        return
    title, body = _title_and_body(keys, text, source.file)
    status = _DecisionStatus(_field("status", keys, body), source.file)
    created = _date(keys, body, source)
    if isinstance(created, SourceProblem):
        yield created
        created = None
    state = status.unsettled_state()
    content = Content(
        kind="decision",
        # A decision that isn't settled must say so wherever its title is shown.
        title=f"{title} ({state})" if state else title,
        body=document.join_paragraphs(body, _front_matter_section(keys)),
        created=created,
        # A record doesn't say when it ended, only that it has. The import puts the successor's date here.
        valid_until=source.now if status.has_ended else None,
        superseded_by=status.successor(),
        reason=status.reason(),
        links={"related": tuple(_linked_files(body, source.file))},
    )
    path = "" if source.is_outside else source.file
    yield SourceNote(
        content=content,
        line=1,
        seed="\n".join([posixpath.basename(source.file), title, path]),
        stem=title,
        names=names(source.file),
        supersedes=status.predecessors(),
    )


def names(file: str) -> tuple[str, ...]:
    """Return what other records may call the one in `file`."""
    number = _NUMBER_IN_NAME.match(posixpath.basename(file).replace("_", "-"))
    if not number:
        return (file,)
    return file, _name_by_number(file, number[1])


def _name_by_number(neighbour: str, number: str) -> str:
    """Return the name of the record with this number in the folder of the file `neighbour`."""
    return f"{posixpath.dirname(neighbour)}#{int(number)}"


def _title_and_body(keys: Mapping[str, object], text: str, file: str) -> tuple[str, str]:
    """Return a record's title, from its first heading, its front matter or its file's name, and its other text."""
    heading = next((block for block in document.parse(text) if block.kind == "heading"), None)
    title = keys.get("title")
    if heading and (heading.level == 1 or _NUMBER_IN_TITLE.match(heading.inner)):
        title = heading.inner
        lines = text.split("\n")
        del lines[heading.line - 1 : heading.end - 1]
        text = "\n".join(lines)
    if not isinstance(title, str) or not title.strip():
        name = _NUMBER_OR_EXTENSION.sub("", posixpath.basename(file))
        title = re.sub(r"[-_]+", " ", name)
    return _NUMBER_IN_TITLE.sub("", one_line(title)), markdown.trim(text)


def _date(keys: Mapping[str, object], body: str, source: SourceFile) -> str | SourceProblem | None:
    """Return a record's date, or a warning if it can't be read, or None if it has none."""
    written, _, _ = _field("date", keys, body).partition("\n")
    if not written:
        return None
    try:
        return dates.read_stamp(written)
    except ValueError as error:
        start = max(source.text.find(written), 0)
        line = source.text.count("\n", 0, start) + 1
        return SourceProblem(line, f"imported without its date: {error}", is_skipped=False)


def _field(name: str, keys: Mapping[str, object], body: str) -> str:
    """Return a value from the front matter, a section, a `Name: value` line or a table row, whichever is used."""
    value = keys.get(name)
    if isinstance(value, str):
        return value.strip()
    prose = body.translate(document.PLAIN_SPACES)
    # A value may be set as code, which must not be blanked with the code blocks.
    prose = _LONE_BACKTICK.sub("", prose)
    prose = markdown.without_code(_COMMENT.sub("", prose))
    section = re.search(rf"(?ims)^#+ +\**{name}\W*?$(.*?)(?=^#|\Z)", prose)
    if section:
        return section[1].strip()
    # Only the opening counts: further down, such a line belongs to the discussion.
    opening, *_ = re.split(r"(?im)^#+ +(?:context|decision)", prose)
    line = re.search(rf"(?im)^[-*#>| ]*{name}[* ]*[:|][* ]*([^|\n]*)", opening)
    return line[1].strip() if line else ""


def _front_matter_section(keys: Mapping[str, object]) -> str:
    """Return the front matter, such as who decided, as the section that closes the note."""
    texts = {}
    for name, value in keys.items():
        try:
            texts[name] = value if isinstance(value, str) else ", ".join(parse.items(value or ""))
        except ValueError:
            texts[name] = str(value)
    return records.closing_section(texts)


def _linked_files(text: str, file: str) -> list[str]:
    """Return the Markdown files that a text in `file` links to, from the repo root."""
    folder = posixpath.dirname(file)
    paths = [posixpath.join(folder, unquote(link)) for link in _LINK.findall(text)]
    return list(map(posixpath.normpath, paths))
