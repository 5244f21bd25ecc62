import pytest


def found(repo, **options):
    return [(finding.code, finding.id, finding.line) for finding in repo.memory.check(**options)]


def test_links_follow_a_renamed_note_and_a_short_id(repo):
    text = "---\nlinks:\n  refines: [{0}, {1}] # why\n---\n# A\nSee [[{0}|this]], not `[[tabs]]`.\n[[nowhere]]\n"
    repo.note("tabs", "Indent with tabs")
    repo.note("use-uv-k3x9p", "Install with uv")
    repo.note("ended", "Spaces", superseded_by="tabs", links="[forgotten]")
    repo.write(".memory/a.md", text.format("tabs", "k3x9p"))
    repo.commit()
    repo.git("mv", ".memory/tabs.md", ".memory/indent.md")
    assert found(repo) == [("link", "a", 3), ("link", "a", 3), ("link", "a", 7), ("link", "ended", 2)]
    assert found(repo, fix=True) == [("link", "a", 7)]
    assert repo.read(".memory/a.md") == text.format("indent", "use-uv-k3x9p")
    assert repo.memory.show("ended").superseded_by == "indent"


def test_a_forgotten_note_is_not_taken_for_a_similar_new_one(repo):
    text = "# Rule\n" + "A shared line.\n" * 9
    repo.note("one-k3x9p", text + "One")
    repo.note("a", "See [[one-k3x9p]]")
    repo.commit()
    repo.git("rm", "-q", ".memory/one-k3x9p.md")
    repo.note("two-m4z8q", text + "Two")
    repo.commit()
    assert found(repo, fix=True) == [("link", "a", 1)]


def test_a_conflict_is_reported_once_while_both_are_in_force(repo):
    repo.note("a", "Indent code with tabs", links="\n  contradicts: [b]")
    repo.note("b", "Indent code with tabs sparingly", links="\n  contradicts: [a]")
    assert found(repo) == [("conflict", "a", 3)]
    repo.memory.retire("b")
    assert found(repo) == []


def test_twins_say_the_same_about_the_same_files(repo):
    rule = "run the database migrations before the integration tests"
    repo.note("z", f"Always {rule}", created="2024-01-01")
    repo.note("later", f"Please {rule}", created="2024-02-01")
    repo.note("opposite", f"Never {rule}")
    repo.note("elsewhere", f"Always {rule}", paths="src")
    repo.note("ended", f"Always {rule}", valid_until="2024-01-01")
    assert found(repo) == [("duplicate", "later", 4)]


def test_fix_refreshes_the_block(project):
    project.note("conventions/a", "Use tabs")
    assert found(project, fix=True) == []
    assert "Use tabs" in project.read(".memory/PREWARM.md")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use npm, not pnpm", "Use pnpm, not npm"),
        ("Always squash commits on merge", "Never squash commits on merge"),
        ("Enable caching", "Disable caching"),
        ("Indent with tabs", "Indent with spaces"),
        ("Use requests for HTTP calls", "Use httpx for HTTP calls"),
    ],
)
def test_add_check_and_consolidate_agree_on_a_contradiction(project, first, second):
    project.write(".memory/config.yaml", "prewarm:\n  files: []\n")
    old, new = project.memory.add_convention(first), project.memory.add_convention(second)
    assert "seems to contradict" in project.warnings[0]
    project.commit()
    assert [finding.code for finding in project.memory.check()] == ["conflict"]
    assert [set(pair.ids) for pair in project.memory.consolidate().contradictions] == [{old.id, new.id}]
    project.memory.edit(new.id, links={"refines": [old.id]})
    assert project.memory.check() == []


def test_the_same_words_in_another_order_are_no_duplicate(project):
    project.note("conventions/a", "Validate the new input before saving the order")
    project.note("conventions/b", "Save the order before validating the new input")
    assert "duplicate" not in [finding.code for finding in project.memory.check()]
