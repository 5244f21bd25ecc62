"""A new format is one module and one line in the table. The import does everything else for it."""

import sys

import pytest

from memfiles import importers
from memfiles.importers import formats

MODULE = """\
from memfiles.importers import SourceNote, SourceProblem
from memfiles.notes.note import Content


def read(source):
    for number, line in enumerate(source.text.splitlines(), 1):
        if line.startswith("tip: "):
            title = line.removeprefix("tip: ")
            yield SourceNote(content=Content(kind="convention", title=title), line=number, seed=title)
        else:
            yield SourceProblem(number, "this is no tip; start it with `tip: `")
"""
LINE = formats.Format("tips", "tips:read", place=r"[^/]+\.tips")
KEY = "AKIA" + "Q7W3RT5YU2IOP4LK"


@pytest.fixture(autouse=True)
def tips_format(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("importers")
    (folder / "tips.py").write_text(MODULE, encoding="utf-8")
    monkeypatch.setattr(importers, "__path__", [*importers.__path__, str(folder)])
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, LINE))
    yield
    sys.modules.pop("memfiles.importers.tips", None)
    vars(importers).pop("tips", None)


def test_its_files_are_found_decoded_and_imported_once(project):
    project.write("docs/team.tips", "tip: Use tabs\r\ntip: Never push to main\r\n".encode("utf-16"))
    report = project.memory.import_()
    assert [note.title for note in report.notes] == ["Use tabs", "Never push to main"]
    assert {note.source for note in report.notes} == {"import:docs/team.tips"}
    assert [(source.format, source.added) for source in report.sources] == [("tips", 2)]
    again = project.memory.import_(["docs"])
    assert (again.notes, again.existing) == ((), 2)


def test_its_problems_are_reported_and_its_notes_pass_the_gate(project):
    project.write("team.tips", f"tip: Use tabs\nUse spaces\ntip: Log in with {KEY}\n")
    report = project.memory.import_()
    assert [note.title for note in report.notes] == ["Use tabs"]
    no_tip, secret = report.warnings
    assert no_tip == "team.tips:2: skipped: this is no tip; start it with `tip: `"
    assert secret.startswith("team.tips:3: skipped: ") and KEY not in secret
