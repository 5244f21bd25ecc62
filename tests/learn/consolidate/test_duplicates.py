import pytest

from tests.learn.consolidate.notes import applied, files

RULE = "# Store all times in UTC in the database"


def test_twins_are_merged_and_nothing_is_lost(project):
    project.note("memories/clock", "# The clock drifts")
    keys = {"paths": "[src/db]", "tags": "[time]", "guard": "{code: 'datetime\\.now\\(\\)'}", "created": "2026-01-01"}
    project.note("conventions/a", f"{RULE}\n\n## Why\nServers span zones.\n\n```sh\n# zone\ndate -u\n```", **keys)
    keys = {"paths": "[src/api]", "tags": "[db]", "guard": "{code: localtime, command: 'tzselect'}", "pinned": "true"}
    project.note(
        "conventions/b",
        "# Always store times in UTC in the database.\n\n## Why\nSummer repeats an hour.",
        **keys | {"created": "2026-02-01", "links": "{related: [clock, a]}"},
    )
    project.run("prewarm", "--write")
    project.commit()
    before, plan = files(project), project.json("consolidate")
    assert files(project) == before
    assert plan.keys() == {"changes", "contradictions", "tokens_in", "tokens_out", "warnings"}
    assert all(step.keys() == {"change", "id", "kind", "title", "fields", "reason"} for step in plan["changes"])
    assert [step["change"] for step in plan["changes"]] == ["added", "superseded", "superseded"]
    assert plan["tokens_in"] > plan["tokens_out"] > 0
    assert "Superseded (2)" in project.run("consolidate").stdout
    assert project.json("consolidate", "--apply") == plan
    [note] = project.memory.list(kind=["convention"])
    assert (note.paths, note.tags, note.pinned) == (("src/db", "src/api"), ("time", "db"), True)
    assert note.guard == {"code": r"(?:datetime\.now\(\))|(?:localtime)", "command": "tzselect"}
    assert note.links == {"related": ("clock",), "derived_from": ("a", "b")}
    assert note.body == "## Why\nServers span zones.\n\n```sh\n# zone\ndate -u\n```\n\nSummer repeats an hour."
    assert project.memory.show("a").superseded_by == note.id
    assert project.memory.check() == []


def test_a_twin_that_says_it_all_stays_and_no_paths_cover_everything(project):
    project.note("conventions/a", f"{RULE}\n\nServers span zones.", created="2026-01-01", paths="[src]")
    project.note("conventions/b", RULE, created="2026-02-01")
    assert [(step.change, step.id) for step in applied(project).changes] == [("edited", "a"), ("superseded", "b")]
    assert project.memory.show("a").paths == ()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Give up on a billing request after 30 seconds", "Give up on a billing request after 60 seconds"),
        ("Build the release images with Python 3.11", "Build the release images with Python 3.12"),
        ("All billing endpoints need auth", "Some billing endpoints need auth"),
        ("Feature flags default to on", "Feature flags default to off"),
        ("Workers must retry failed jobs", "Workers may retry failed jobs"),
        ("Workers must retry failed jobs", "Workers can retry failed jobs"),
        ("Copy static assets to the bucket", "Copy static assets from the bucket"),
        ("Put secrets in the repo vault", "Put secrets out of the repo vault"),
        ("Remove merged work with git branch -D", "Remove merged work with git branch -d"),
        ("Run the tests before merging a branch", "Run the slow tests before merging a branch"),
        ("Run the slow tests before merging a branch", "Run the slow tests after merging a branch"),
        ("Run the database tests on every push", "Run the database tests on every push on Windows"),
        ("Pin the parser library version\n\nUse 2.1.", "Pin the parser library version\n\nIt must be 3."),
        ("Lock the dependency versions\n\nRun poetry lock.", "Lock the dependency versions\n\nRun pdm lock."),
        ("Review the lock file\n\nCommit it as well.", "Review the lock file\n\nNever commit it as well."),
        ("Use pnpm to install packages, not npm", "Use pnpm to install packages"),
    ],
)
def test_notes_that_differ_are_neither_twins_nor_opposites(project, first, second):
    project.note("conventions/a", f"# {first}")
    project.note("conventions/b", f"# {second}")
    assert not applied(project).contradictions
    assert len(project.memory.list()) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Always run the linter before committing", "Before committing, run the linter"),
        ("提交之前必须运行全部测试", "提交之前必须运行全部测试。"),
        (
            "Serve on two ports\n\nUse port 80. Use port 443.",
            "Serve on two ports\n\nUse port 80. Use port 443. Log it.",
        ),
    ],
)
def test_rewordings_are_twins(project, first, second):
    project.note("conventions/a", f"# {first}")
    project.note("conventions/b", f"# {second}")
    applied(project)
    assert len(project.memory.list()) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Install the web app's packages with pnpm only", "Install the web app's packages with yarn only"),
        ("Indent source files with tabs instead of spaces", "Indent source files with spaces instead of tabs"),
    ],
)
def test_rival_choices_are_reported_and_never_merged(project, first, second):
    project.note("conventions/a", first)
    project.note("conventions/b", second)
    project.commit()
    result = project.memory.consolidate(apply=True)
    assert (result.changes, [pair.ids for pair in result.contradictions]) == ((), [("a", "b")])


def test_the_plan_says_when_a_merge_widens_a_guard(project):
    project.note("conventions/a", "Do not use print in handlers", paths="api", guard="{code: print}")
    project.note("conventions/b", "Do not use print in handlers")
    assert "guard now covers every file" in " ".join(step.reason for step in applied(project).changes)


def test_merged_twins_still_replace_a_packs_note(project):
    project.note("conventions/a", "Store all times in UTC")
    project.note("conventions/b", "Store all times in UTC", supersedes="acme:local-time")
    project.commit()
    project.memory.consolidate(apply=True)
    assert [note.supersedes for note in project.memory.list()] == [("acme:local-time",)]


def test_always_and_never_are_reported_where_their_files_meet(project):
    project.note("conventions/a", "# Always squash commits when merging")
    project.note("conventions/b", "# Never squash commits when merging")
    project.note("conventions/c", "# Always use default exports", paths="[pages]")
    project.note("conventions/d", "# Don't use default exports", paths="[lib]")
    result = applied(project)
    assert [pair.ids for pair in result.contradictions] == [("a", "b")]
    assert len(project.memory.list()) == 4
    assert not project.memory.show("a").links
    assert "Contradictions" in project.run("consolidate").stdout


def test_a_merge_keeps_every_rule_in_a_full_block(project):
    project.write(".memory/config.yaml", "format: 1\nprewarm:\n  budget: 150\n")
    project.note("conventions/first", RULE, created="2025-01-01")
    for number in range(30):
        project.note(f"conventions/n{number}", f"# Keep rule {number}", created=f"2026-01-{number + 1:02}")
    project.note("conventions/last", f"{RULE}\n\n{'Every server spans zones and ' * 5}so on.", created="2026-06-01")
    project.run("prewarm", "--write")
    before = files(project)
    result = applied(project)
    assert "would lose its place in the committed block" in result.warnings[0]
    assert files(project)[".memory/PREWARM.md"] == before[".memory/PREWARM.md"]
    project.note("conventions/last", RULE, created="2026-06-01")
    applied(project)
    assert project.memory.show("last").superseded_by == "first"
    assert files(project)[".memory/PREWARM.md"] == before[".memory/PREWARM.md"]


def test_guards_that_cannot_be_joined_stop_the_merge(project):
    project.note("conventions/a", RULE, guard="{code: '(?i)localtime'}")
    project.note("conventions/b", RULE, guard="{code: '(a)\\1'}")
    result = applied(project)
    assert not result.changes
    assert "can't be joined" in result.warnings[0]


def test_private_notes_stay_apart_from_shared_ones(project):
    project.note("conventions/shared", RULE, created="2026-01-01")
    for name in ("mine", "again"):
        project.write(f".git/memfiles/notes/conventions/{name}.md", RULE)
    assert [(step.change, step.id) for step in applied(project).changes] == [("superseded", "mine")]
    assert project.memory.show("mine").superseded_by == "again"
    assert not project.git("status", "--porcelain")


@pytest.mark.parametrize("staged", [False, True])
def test_a_note_with_uncommitted_edits_is_not_touched(project, staged):
    project.note("conventions/a", RULE)
    project.note("conventions/b", "# Times")
    project.commit()
    project.note("conventions/b", RULE)
    if staged:
        project.git("add", "-A")
    before = files(project)
    done = project.run("consolidate", "--apply")
    assert ".memory/conventions/b.md has uncommitted edits; commit it" in done.stderr
    assert files(project) == before
