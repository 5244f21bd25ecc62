"""Every kind of file that we read gives the same result however it was saved, or is named with the cause."""

import codecs
import json
import os

import pytest

from memfiles.errors import MemfilesError
from tests.agent import Agent
from tests.learn import hosts
from tests.project import Project

RULE = "Never deploy the café on Fridays"
NOTE = f"---\ntags:\n  - thé\n---\n# {RULE}\n"
FORMS = {
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "unmarked": lambda text: text.encode("utf-16-be"),
}


def titles(notes):
    return [note.title for note in notes]


def pack(project, data):
    upstream = Project.create(project.root.parent / "org")
    upstream.write(".memory/conventions/rule.md", data)
    return upstream, upstream.commit()


def note(project, save):
    project.write(".memory/conventions/rule.md", save(NOTE))
    return titles(project.memory.list(tags=["thé"]))


def config(project, save):
    project.note("conventions/rule", RULE)
    project.write(".memory/config.yaml", save("prewarm:\n  files:\n    - café.md\n"))
    project.memory.prewarm(write=True)
    return project.read("café.md")


def personal_config(project, save):
    upstream, commit = pack(project, NOTE)
    project.run("pack", "add", upstream.root, "--private")
    listed = f"# café\npacks:\n  - name: mine\n    url: {upstream.root}\n    commit: '{commit}'\n"
    project.write(os.path.expanduser("~/.config/memfiles/config.yaml"), save(listed))
    return [note.title for note in project.memory.list() if note.origin == "mine"]


def pack_note(project, save):
    project.warnings += project.run("pack", "add", pack(project, save(NOTE))[0].root).stderr.splitlines()
    return titles(project.memory.list(tags=["thé"]))


def template(project, save):
    project.write(".memory/templates/live.md.j2", save(f"{{% if true %}}\n{RULE}\n{{% endif %}}\n"))
    project.note("conventions/rule", "Use tabs")
    return project.memory.prewarm().text.split("\n")


def instructions(project, save):
    project.note("conventions/rule", RULE)
    path = project.write("AGENTS.md", save("# Thé\n"))
    project.memory.init()
    assert path.read_bytes().startswith(save("# Thé\n"))
    assert project.memory.check() == []
    assert RULE not in Agent(project).start()
    return RULE if save(RULE)[3:] in path.read_bytes() else ""


def imported(project, save):
    project.write("CLAUDE.md", save(f"# Rules\n\n- {RULE}\n"))
    project.write(".mulch/expertise/a.jsonl", save('{"type": "convention", "content": "Use tabs"}\n'))
    report = project.memory.import_()
    project.warnings += report.warnings
    assert "Use tabs" in titles(report.notes)
    return titles(report.notes)


def settings(project, save):
    data = save(f'{{\n  "model": "{RULE}"\n}}\n')
    path = project.write(".claude/settings.json", data)
    project.memory.setup("claude")
    written = json.loads(path.read_bytes())
    assert "hooks" in written
    project.memory.setup("claude", remove=True)
    assert path.read_bytes() == data
    return written["model"]


def transcript(project, save):
    path = hosts.write(project.root / "s.jsonl", "claude", project.root, hosts.refused("make deploy", f"No. {RULE}."))
    rows = [json.dumps(json.loads(row), ensure_ascii=False) for row in path.read_text().splitlines()]
    path.write_bytes(save("\n".join(rows) + "\n"))
    done = project.json("learn", path)
    project.warnings += done["warnings"]
    return "".join(note["body"] for note in done["notes"])


def draft(project, save):
    project.write(".git/memfiles/drafts/conventions/rule-k3x9q.md", save(NOTE))
    project.warnings += project.json("review")["warnings"]
    if not project.warnings:
        project.run("review", "--accept", "k3x9q")
    return titles(project.memory.list(tags=["thé"]))


KINDS = (note, config, personal_config, pack_note, template, instructions, imported, settings, transcript, draft)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", KINDS)
def test_any_unicode_form_reads_the_same(project, kind, form):
    assert RULE in kind(project, FORMS[form])
    assert project.warnings == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_legacy_code_page_is_named_and_never_guessed(project, kind):
    try:
        found = kind(project, lambda text: text.encode("cp1252"))
    except MemfilesError as error:
        found = project.warnings.append(str(error))
    assert "save the file as UTF-8" in project.warnings[0]
    assert "caf" not in str(found)
