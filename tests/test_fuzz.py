"""The fuzz targets on their seeds, and the inputs that have broken our parsers."""

from contextlib import nullcontext

import pytest

from fuzz.seeds import SEEDS
from fuzz.targets import PIN, TARGETS
from memfiles.errors import InvalidFileError
from memfiles.hosts.host import load_host
from memfiles.importers import SourceFile, adr
from memfiles.notes.config import read_config
from memfiles.notes.edit import edit_note, edit_yaml, with_pins
from memfiles.notes.parse import parse
from memfiles.repo.programs import invocations


@pytest.mark.parametrize(("name", "seed"), [(name, at) for name in TARGETS for at in range(len(SEEDS[name]))])
def test_each_target_holds_on_its_seeds(name, seed, monkeypatch):
    # A seed that is refused would reach none of its target's assertions.
    monkeypatch.setattr("fuzz.targets.suppress", nullcontext)
    TARGETS[name](SEEDS[name][seed])


@pytest.mark.parametrize("written", ["links: a", "links: [a]", "links:\n  - a", "links: [[a]]", "links: {Related: a}"])
def test_a_new_type_of_link_keeps_those_written_in_short(project, written):
    project.note("memories/a", "A")
    project.note("memories/b", "B")
    project.write(".memory/memories/c.md", f"---\n{written}\n---\nC\n")
    assert project.memory.edit("c", links={"refines": ["b"]}).links == {"related": ("a",), "refines": ("b",)}


@pytest.mark.parametrize("margin", ["\u00a0\u00a0", "\u00a0 ", " \u00a0", "\u3000", "\t"])
def test_any_kind_of_space_indents(margin):
    text = f"---\ntags:\n{margin}- a\n{margin}- b\n---\nT"
    assert parse(text, "note.md", "memory").tags == ("a", "b")
    edited = edit_note(text.encode(), "note.md", {"tags": ("a", "c")}).decode()
    assert parse(edited, "note.md", "memory").tags == ("a", "c")


def test_an_edit_that_would_swallow_the_next_key_is_refused():
    with pytest.raises(InvalidFileError, match=r"note\.md:3: .* first column"):
        edit_note(b"---\n  pinned: yes\ntitle: a\n  paths: b\n---\nT", "note.md", {"pinned": False})


def test_a_config_that_is_indented_throughout_keeps_its_keys():
    data = "\u3000allow: abc\n".encode()
    assert read_config(edit_yaml(data, "config.yaml", {"prewarm": {"files": ["a.md"]}}))[1:3] == (("a.md",), ("abc",))


def test_only_a_line_end_ends_a_line_of_the_config():
    data = "# Ours\u2028and theirs\x0cto keep\n".encode()
    edited = with_pins(data, "config.yaml", [PIN])
    assert (edited[: len(data)], read_config(edited).packs) == (data, (PIN,))


@pytest.mark.parametrize("output", ["{", '{"exitCode": 1} and more', '{"a":' * 100_000], ids=["cut", "more", "deep"])
def test_cursors_tool_output_need_not_be_json(output):
    tool = {"tool_name": "Shell", "tool_input": {"command": "cat a.json"}, "tool_output": output}
    event = load_host("cursor").read({"hook_event_name": "postToolUse", **tool})
    assert (event.command, event.error) == ("cat a.json", "")


@pytest.mark.parametrize("script", ["cd a && \\\r\n  pip install x\r\n", ".venv/Scripts/pip.exe install x"])
def test_a_command_is_found_as_windows_writes_it(script):
    assert ["pip", "install", "x"] in [command.words for command in invocations(script)]


@pytest.mark.parametrize("run", ["\n", "<!--"])
def test_a_long_run_in_a_decisions_status_is_read(run):
    text = f"# Use Postgres\n## Status\nDeprecated{run * 200_000}.\n"
    [entry] = adr.read(SourceFile("adr/1.md", text, "2026-03-14T09:30:00Z"))
    assert entry.content.valid_until == "2026-03-14T09:30:00Z"
