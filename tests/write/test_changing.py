import sys

ODD = "---\n# Ask Sam\non: push\ntags:   [b,a]\n404: gone\ncontent: |\n  text\n---\n    indented\n\n# Title  \n"


def test_retiring_adds_its_lines_and_nothing_else(project):
    project.write(".memory/odd.md", ODD)
    note = project.json("retire", "odd", "--reason", "Moved: see #4")
    added = f"valid_until: {note['valid_until']}\nreason: 'Moved: see #4'\n"
    assert project.read(".memory/odd.md") == ODD.replace("  text\n", "  text\n" + added)
    assert note["status"] == "retired"


def test_retiring_again_keeps_the_date(project):
    project.note("a", "Text", valid_until="2026-01-01")
    assert project.memory.retire("a").valid_until == "2026-01-01T00:00:00Z"


def test_options_add_to_lists_and_an_empty_value_clears(project):
    project.note("b", "Other")
    project.note("a", "Text", paths="src", tags="x", guard="{code: foo}", pinned="true")
    note = project.json("edit", "a", "--path", "lib", "--tag", "y", "--link", "refines:b", "--guard-command", "bar")
    assert (note["paths"], note["tags"], note["links"]) == (["src", "lib"], ["x", "y"], {"refines": ["b"]})
    assert note["guard"] == {"code": "foo", "command": "bar"}
    note = project.json("edit", "a", "--path", "", "--path", "app", "--tag", "", "--no-pin", "--guard-code", "")
    assert (note["paths"], note["tags"], note["pinned"], note["guard"]) == (["app"], [], False, {"command": "bar"})
    assert project.json("edit", "a", "--path", "", "--guard-command", "")["paths"] == []
    assert project.read(".memory/a.md") == "---\nlinks:\n  refines:\n    - b\n---\nText\n"


def editor(project, text):
    script = project.write("../editor.py", f"import sys; open(sys.argv[1], 'w').write({text!r})")
    return {"EDITOR": f'"{sys.executable}" "{script}"'}


def test_the_editor_can_mend_a_broken_note(project):
    project.note("a", "Text", tags="[a")
    assert project.json("edit", "a", env=editor(project, "# Mended"))["title"] == "Mended"


def test_a_refused_edit_is_kept_aside(project):
    project.note("a", "Text")
    error = project.run("edit", "a", env=editor(project, "---\ntags: [a\n---\nHours of work"), code=1).stderr
    assert project.read(".memory/a.md") == "Text\n"
    assert "Hours of work" in project.read(error.split("kept in ")[1].strip())


def test_forget_takes_the_whole_id_and_leaves_no_trace_but_history(project):
    project.note("kept-in-git", "About quokka")
    project.commit()
    note = project.memory.add("Animal", body="zanzibar")
    assert project.memory.search("zanzibar")
    assert note.id in project.run("forget", note.id[-5:], code=1).stderr
    assert project.json("forget", note.id)["in_history"] is False
    assert not [path for path in project.root.rglob("*") if path.is_file() and b"zanzibar" in path.read_bytes()]
    assert "history still holds it" in project.run("forget", "kept-in-git").stdout


def test_forget_says_when_the_note_is_still_staged(project):
    project.git("add", project.note("a", "Text"))
    assert "git rm --cached .memory/a.md" in project.run("forget", "a").stderr
