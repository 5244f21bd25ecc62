import re

import pytest

KEY = "AKIA" + "Q7ZP3XK9M2WD5TRB"


def test_a_correction_is_written_in_the_documented_form(project):
    (project.root / "src").mkdir()
    note = project.json(
        *("add-correction", "Refresh the token on a 401", "--tried", "Retrying.", "--wrong-because", "It locks."),
        *("--fix", "Refresh once.", "--trigger", "HTTP errors.", "--path", "api/**", "--tag", "auth, http"),
        cwd="src",
    )
    assert re.fullmatch(r"\.memory/corrections/refresh-the-token-on-a-401-[a-z0-9]{5}\.md", note["file"])
    assert project.read(note["file"]) == (
        f"---\ncreated: {note['created']}\npaths:\n  - src/api/**\ntags:\n  - auth\n  - http\n---\n"
        "# Refresh the token on a 401\n\n## Tried\nRetrying.\n\n## Wrong because\nIt locks.\n\n"
        "## Fix\nRefresh once.\n\n## Trigger\nHTTP errors.\n"
    )
    assert project.git("status", "--porcelain", "-uall") == f"?? {note['file']}"


def test_one_title_with_two_bodies_gives_two_notes(project):
    project.run("add", "Release steps", "--body", "-", stdin="Tag, then push.\r\n")
    project.run("add", "Release steps", "--body", "- Build\n- Upload")
    assert sorted(note.body for note in project.memory.list()) == ["- Build\n- Upload", "Tag, then push."]


def test_adding_what_is_there_returns_it(project):
    first = project.memory.add_convention("Use tabs", why="Habit", tags=["style"])
    again = project.memory.add_convention("Use  tabs", why="Habit")
    assert (again.id, again.new, project.warnings) == (first.id, False, [])
    assert project.memory.add_convention("Use tabs", why="Habit", paths=["src"]).new


def test_a_near_duplicate_is_written_with_a_warning_but_an_opposite_is_no_twin(project):
    first = project.memory.add_convention("Always run the database migrations before deploying to staging")
    project.memory.add_convention("Never run the database migrations before deploying to staging")
    assert "seems to contradict" in project.warnings.pop()
    assert project.warnings == []
    assert project.memory.add_convention("Run database migrations before you deploy to staging").new
    assert first.id in project.warnings[0]


def test_the_old_note_ends_when_its_successor_starts(project):
    old = project.memory.add_convention("Use npm")
    new = project.memory.add_convention("Use pnpm", supersedes=old.id[-5:])
    ended = project.memory.show(old.id)
    assert (ended.status, ended.superseded_by, ended.valid_until) == ("superseded", new.id, new.created)
    assert project.memory.add_convention("Use pnpm", supersedes=old.id).id == new.id
    assert new.id in project.run("add-convention", "Use yarn", "--supersedes", old.id, code=1).stderr
    assert [note.id for note in project.memory.list()] == [new.id]


def test_a_scheduled_successor_leaves_the_old_note_in_force(project):
    old = project.memory.add_convention("Use npm")
    new = project.memory.add_convention("Use pnpm", supersedes=old.id, valid_from="2999-01-01")
    assert (project.memory.show(old.id).status, new.status) == ("active", "scheduled")


def test_a_private_note_stays_out_of_git_and_of_the_committed_block(project):
    note = project.memory.add_convention("Talk to me in Polish", private=True)
    assert (note.origin, project.git("status", "--porcelain")) == ("private", "")
    assert project.memory.prewarm().ids == (note.id,)
    assert project.memory.prewarm(write=True).ids == ()
    shared = project.memory.add_convention("Use npm")
    project.run("add-convention", "Use pnpm", "--private", "--supersedes", shared.id, code=1)


@pytest.mark.parametrize("args", [[f"Use {KEY}"], ["Log in", "--why", KEY], ["Log in", "--tag", KEY, "--private"]])
def test_a_secret_is_refused_without_being_echoed(project, args):
    done = project.run("add-convention", *args, "--json", code=1)
    assert '"code": "secret"' in done.stdout
    assert KEY not in done.stdout + done.stderr
    assert project.memory.list() == project.warnings == []


@pytest.mark.parametrize("rule", ["Read the key from the environment", "build system: bazel", "--force is banned"])
def test_ordinary_rules_pass(project, rule):
    assert project.json("add-convention", rule)["title"] == rule


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["add", " "], 2, "no title"),
        (["add", "T", "--confidence", "2"], 2, "0 to 1"),
        (["add", "T", "--guard-code", "("], 2, "regular expression"),
        (["add", "T", "--path", "../elsewhere"], 2, "outside the repository"),
        (["add", "T", "--link", "likes:x"], 2, "related"),
        (["add", "T", "--link", "related:nothing"], 1, "no note"),
        (["add", "T", "--valid-from", "2026-05-01", "--valid-until", "2026-04-01"], 2, "before it starts"),
        (["add-correction", "--tried", "x"], 2, "--wrong-because, --fix"),
    ],
)
def test_bad_arguments_get_one_line_and_write_nothing(project, args, code, cause):
    [line] = project.run(*args, code=code).stderr.splitlines()
    assert cause in line
    assert project.git("status", "--porcelain") == ""


def test_commas_separate_paths(project):
    assert project.json("add", "T", "--path", "a.py, src/{b,c}")["paths"] == ["a.py", "src/{b,c}"]


def test_the_author_is_told_what_stands_between_a_note_and_the_agents(project):
    assert "memfiles init" in project.memory.add_convention("Use tabs").delivery
    project.write(".gitignore", ".*\n")
    assert "git ignores .memory/" in project.memory.init().warnings[0]
    note = project.memory.add_convention("Use npm")
    assert note.delivery.startswith("Once it is committed")
    assert "committed block holds no note" in project.memory.retire(note.id, valid_until="2999-01-01").delivery
