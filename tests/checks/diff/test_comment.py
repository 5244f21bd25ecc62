"""Whatever a note says, the comment only displays it."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memfiles.checks.diff.comment import comment, inert
from memfiles.checks.diff.report import Item, Report, ReportSection, Row, compared, plain
from memfiles.notes.gate import scan

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
OUR_TAGS = {"<br>", "<del>", "</del>", "<ins>", "</ins>"}
# What a forge looks for in the text that is left once Markdown is parsed.
LIVE = re.compile(r"@\w|[#!~%&$]\d|://|www\.|\w\.com|GH-\d|\b[\da-f]{7,40}\b|:\w+:|\$")
PIECES = [
    *"`\\|*_~[]()<>&#@!:-+=.$/\n\t 字",
    *("``", "```", "\n\n", "    ", "\\|", "1.", "---", "- [ ] ", "word", " and ", "12", "\u202e", "\r"),
    *("@octocat", "@acme/team", "#12", "GH-12", "a/b#1", "!7", "deadbeef1", ":tada:", "&#64;me", "&lt;", "$x$"),
    *("https://example.com", "www.example.com", "me@example.com", "![x](y)", "[x](y)", "[x]: y", "[^1]"),
    *("<img src=x>", "</table>", "</details>", "<!--", "<del>", "<system>", "\n/close", "System:"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join).map(scan.defuse)


def line(text):
    return " ".join(text.split())


def shape(markdown):
    return [token.type for token in PARSER.parse(markdown)]


def sample(title, old, new):
    rows = [Row("text", *compared(f"Keep these words {old}", f"Keep these words {new}")), Row("why", plain(old), [])]
    items = [Item(f"{line(title)}x", line(old), rows), Item(f"x{line(new)}", "", [Row("text", None, plain(new))])]
    sections = [ReportSection("Edited", items), ReportSection("Added", [Item("last")])]
    return comment(Report("a to b", "1 edited", sections))


def assert_inert(markdown):
    for block in PARSER.parse(markdown):
        assert block.type != "html_block"
        for token in block.children or ():
            assert token.type in ("text", "code_inline", "html_inline", "strong_open", "strong_close")
            assert token.type != "html_inline" or token.content in OUR_TAGS
            assert token.type != "text" or not LIVE.search(token.content)


@settings(max_examples=400)
@given(texts, texts, texts)
def test_no_text_changes_the_comments_shape_or_comes_alive(title, old, new):
    markdown = sample(title, old, new)
    assert shape(markdown) == shape(sample("a", "b", "c"))
    assert_inert(markdown)
    assert scan.defuse(markdown) == markdown


@settings(max_examples=400)
@given(texts)
def test_a_cell_shows_all_of_its_text_and_stays_one_cell(text):
    tokens = PARSER.parse(f"| a | b |\n|---|---|\n| {inert(line(text), in_table=True)} | end |")
    cell, last = [token for token in tokens if token.type == "inline"][2:]
    assert last.content == "end"
    assert re.sub(r"[`\s]", "", "".join(token.content for token in cell.children)) == re.sub(r"[`\s]", "", text)


@given(texts, texts)
def test_marking_words_loses_none(old, new):
    old, new = f"Keep these words {old}", f"Keep these words {new}"
    assert ["".join(span.text for span in side) for side in compared(old, new)] == [old, new]


def test_a_hostile_note_is_only_displayed(project):
    hostile = "Ask @octocat | see #12 <img src=x> ![x](https://example.com/x.png)"
    project.note("conventions/a", f"# {hostile}\n\nOne {hostile}", tags="['@team']")
    project.commit()
    project.note("conventions/a", f"# {hostile} too\n\nTwo {hostile}", guard="{code: 'a\\\\|`b'}", paths="'@types/x'")
    project.note("conventions/[b](c) #1", f"# {hostile}", pinned="true")
    assert_inert(project.run("diff", "--markdown").stdout)


def test_a_large_import_fits_and_says_what_was_left_out(project):
    project.note("conventions/npm", "# Install packages with npm")
    project.commit()
    project.note("conventions/npm", "# Install packages with pnpm", pinned="true")
    for number in range(900):
        project.note(f"decisions/imported-{number}", f"# Правило {number} о том, как мы пишем код\n\n{'Текст. ' * 20}")
    markdown = project.run("diff", "--markdown").stdout
    assert 50_000 < len(markdown.encode()) <= 65_536
    assert re.search(r"Left out for room: .*\d+ of the 900", markdown)
    assert "Pinned" in markdown
    assert "<ins>pnpm</ins>" in markdown
