"""Without `edition: 2`, `check --strict` fails on committed notes only where the first release did."""

import pytest

# The first release reported none of these,
NEW = [
    ("conflict", "Deploy with migrations", "Deploy without migrations"),
    ("conflict", "Используй моки в тестах", "Не используй моки в тестах"),
    ("duplicate", "Niemals auf main pushen", "Nie auf main pushen"),
    ("duplicate", "Never mock browser storage", "DON'T: Never mock browser storage"),
]
# and all of these.
OLD = [
    ("conflict", "Use npm", "Use pnpm"),
    ("conflict", "Squash commits", "Never squash commits"),
    ("duplicate", "Never push to main", "Don't push to main"),
]


def write(project, first, second):
    project.note("conventions/first", f"# {first}", created="2026-01-01")
    project.note("conventions/second", f"# {second}", created="2026-01-02")
    project.run("prewarm", "--write")


def strict(project, *options, code):
    findings = project.json("check", "--strict", *options, code=code)["findings"]
    return [(finding["code"], finding["severity"]) for finding in findings]


@pytest.mark.parametrize(("code", "first", "second"), NEW)
def test_a_new_rules_finding_on_committed_notes_fails_only_in_edition_2(project, code, first, second):
    write(project, first, second)
    project.commit()
    assert strict(project, code=0) == [(code, "notice")]
    assert strict(project, "--staged", code=0) == [(code, "notice")]
    assert "second.md:4: notice: " in project.run("check", "--strict").stdout
    project.write(".memory/config.yaml", "edition: 2\n")
    project.run("prewarm", "--write")
    project.commit()
    assert strict(project, code=1) == [(code, "warning")]


@pytest.mark.parametrize(("code", "first", "second"), OLD)
def test_what_the_first_release_found_still_fails(project, code, first, second):
    write(project, first, second)
    project.commit()
    assert strict(project, code=1) == [(code, "warning")]


@pytest.mark.parametrize(("code", "first", "second"), NEW)
def test_the_new_rules_hold_for_a_note_that_is_not_committed_yet(project, code, first, second):
    write(project, first, second)
    assert strict(project, code=1) == [(code, "warning")]
    project.git("add", ".memory/conventions/first.md")
    project.git("commit", "-qm", "The first")
    assert strict(project, code=1) == [(code, "warning")]
    project.git("add", "-A")
    assert strict(project, "--staged", code=1) == [(code, "warning")]
