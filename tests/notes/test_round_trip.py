"""Any note survives a write and a read, and an edit changes only its own lines."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from memfiles.notes.compose import compose, write_key
from memfiles.notes.dates import stamp
from memfiles.notes.edit import edit_note, edit_yaml
from memfiles.notes.front_matter import read_keys
from memfiles.notes.markdown import trim
from memfiles.notes.note import KINDS, LINK_TYPES, OUTCOMES, Content
from memfiles.notes.parse import parse
from memfiles.repo.text import decode

AWKWARD = [
    "no",
    "3.10",
    "010",
    "null",
    "~",
    "*.py",
    "a: b",
    "#12",
    " #x",
    "---",
    "[",
    "]",
    "{a,b}",
    "'",
    '"',
    "\\",
    "&a",
]
pieces = st.sampled_from([*AWKWARD, " ", "-", "|", ">", ",", "数据", "é"]) | st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0\r"), max_size=6
)
line = st.lists(pieces, min_size=1, max_size=4).map(lambda parts: " ".join("".join(parts).split())).filter(bool)
lines = st.lists(line, max_size=3, unique=True).map(tuple)
body = st.lists(pieces | st.sampled_from(["\n", "\n---\n", "\n# x\n", "\n```\n", "    "]), max_size=8).map("".join)
times = st.none() | st.datetimes(datetime(1970, 1, 1), timezones=st.just(UTC)).map(stamp)
ids = st.from_regex(r"[a-z0-9]{1,8}", fullmatch=True)
paths = st.sampled_from(["src", "*.py", "**/*.{ts,tsx}", "app/[id]/page.tsx", "[id]", "a, b", "my docs/#1", "/*.md"])
KEYS = {
    "created": times,
    "valid_from": times,
    "valid_until": times,
    "superseded_by": st.none() | ids,
    "reason": st.none() | line,
    "paths": st.lists(paths, max_size=3, unique=True).map(tuple),
    "pinned": st.booleans(),
    "tags": lines,
    "keywords": lines,
    "context": st.none() | line,
    "confidence": st.none() | st.floats(0, 1),
    "source": st.none() | line,
    "outcome": st.none() | st.sampled_from(OUTCOMES),
}
notes = st.builds(
    Content,
    kind=st.sampled_from(KINDS),
    title=line,
    body=body.map(trim).filter(lambda text: "[[" not in text),
    links=st.dictionaries(st.sampled_from(LINK_TYPES), st.lists(ids, min_size=1, max_size=2, unique=True).map(tuple)),
    guard=st.dictionaries(st.sampled_from(["command", "code"]), st.sampled_from([r"\bx\(", "[a-z]+: #'", "a b "])),
    **KEYS,
)
forms = st.sampled_from(
    [("\n", "utf-8"), ("\r\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\r", "utf-8")]
)


@given(notes, forms)
def test_any_note_survives_a_write_and_a_read(note, form):
    data = compose(note).replace("\n", form[0]).encode(form[1])
    assert parse(decode(data, "note.md"), "note.md", note.kind) == note


@given(line.filter(lambda text: not text[0].isdigit()))
def test_other_yaml_readers_get_the_same_text(text):
    header = compose(Content(kind="memory", title="T", source=text)).split("\n")[1]
    assert yaml.safe_load(header) == {"source": text}


@given(notes, forms, st.sampled_from(sorted(KEYS)), st.data())
def test_an_edit_changes_only_its_own_lines(note, form, key, data):
    value = data.draw(KEYS[key])
    written = compose(replace(note, links={"related": ("x",)}))
    before = written.replace("---\n", "---\n# Keep me\non:   [ 1,2 ]  # and me\n\n404: x\n", 1).replace("\n", form[0])
    after = edit_note(before.encode(form[1]), "note.md", {key: value})

    def without_key(text):
        header, rest = text.split(f"{form[0]}---{form[0]}", 1)
        kept, inside = [], False
        for row in header.split(form[0]):
            inside = row.startswith(f"{key}:") or (inside and row.startswith("  "))
            kept += [] if inside else [row]
        return kept, rest

    assert without_key(after.decode(form[1])) == without_key(before)
    expected = replace(parse(written, "note.md", note.kind), **{key: value})
    assert parse(decode(after, "note.md"), "note.md", note.kind) == expected


def test_a_list_keeps_its_style_and_comments():
    before = b"---\npaths:\n- a  # first\n# second\n- b\npinned: no # for now\n---\nText"
    after = edit_note(before, "note.md", {"paths": ("a", "c", "d"), "pinned": True})
    assert after == b"---\npaths:\n- a  # first\n# second\n- c\n- d\npinned: true # for now\n---\nText"


def test_a_note_without_front_matter_gets_some():
    assert edit_note(b"Text\r\n", "note.md", {"pinned": True}) == b"---\r\npinned: true\r\n---\r\nText\r\n"


def test_a_nested_key_changes_alone():
    before = b"prewarm:\n    budget: 300 # small\n    files: [a]\nallow: []"
    after = edit_yaml(before, "config.yaml", {"prewarm": {"files": ["a", "b"]}})
    assert after == b"prewarm:\n    budget: 300 # small\n    files:\n      - a\n      - b\nallow: []\n"


_SHORT = st.text("ab.:-/*@+()' #,_1", max_size=8) | st.sampled_from(
    ["null", "no", "2026-03-14T09:30:00Z", "src/api/**"]
)


@settings(max_examples=500)
@given(_SHORT | st.lists(_SHORT, min_size=1, max_size=3))
def test_a_written_value_reads_back_here_and_in_plain_yaml(value):
    lines = write_key("tags", value)
    assert read_keys(lines, "a.md")["tags"].value == value
    assert yaml.load("\n".join(lines), yaml.BaseLoader) == {"tags": value}


def test_a_new_note_is_read_by_the_libraries_and_a_known_one_by_neither(project):
    project.note("conventions/a", "Keep billing retries short and logged", tags="ops")
    assert project.imports("list") >= {"yaml", "frontmatter"}
    assert not project.imports("list") & {"yaml", "frontmatter"}


@pytest.mark.parametrize("key", ["title", "reason", "context"])
def test_a_comment_after_prose_stays_a_comment(key):
    edited = edit_note(f"---\n{key}: 'Old' # mine\n---\nText.\n".encode(), "note.md", {key: "New"}).decode()
    assert getattr(parse(edited, "note.md", "memory"), key) == "New"
    assert "# mine" in edited
