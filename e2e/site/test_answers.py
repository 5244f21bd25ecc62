"""The site gives the answers that the commands give."""

import re

import pytest
from playwright.sync_api import expect

from e2e.site.pages import built, built_locally, linked_ids
from tests.project import Project

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def in_force(page, date):
    """Return the titles by id that the timeline lists for a day."""
    page.get_by_label("Date", exact=True).fill(date)
    rows = page.locator(".card").last.locator("a.line")
    return dict(zip(linked_ids(rows), rows.locator(".title").all_text_contents(), strict=True))


def listed(project, *args):
    return {note["id"]: note["title"] for note in project.json("list", *args)["notes"]}


def with_pack(project, tmp_path):
    pack = Project.create(tmp_path / "org")
    pack.note("conventions/npm", "# Install with npm")
    pack.note("conventions/utc", "# Timestamps are in UTC")
    pack.commit()
    project.run("pack", "add", pack.root.as_uri())


def test_each_folder_of_the_map_has_the_notes_of_why(visit, project):
    patterns = ("*.py", "**/test_*.py", "web/**/*.tsx", "src", "{docs,web}/*.md", "src/db/b.py", "planned/x")
    for number, pattern in enumerate(patterns):
        project.note(f"memories/n{number}", f"# On {number}", paths=f'["{pattern}"]')
    project.note("memories/ended", "# Ended", paths="[web]", valid_until="2020-01-01")
    for file in ("src/db/b.py", "src/ui/a.css", "qa/unit/test_c.py", "web/app/d.tsx", "web/css/e.css", "docs/f.md"):
        project.write(file, "")
    project.commit()
    address = built(project)
    page = visit(address, "map")
    expect(page.get_by_title("qa/", exact=True)).to_contain_text("2 notes")
    for folder in ("src", "src/db", "src/ui", "qa", "qa/unit", "web", "web/app", "web/css", "docs", "planned"):
        page.goto(f"{address}#/map/{folder}")
        expect(page.get_by_role("heading", name=f"Notes in {folder}/")).to_be_visible()
        expected = [note["id"] for note in project.json("why", folder)["notes"]]
        assert linked_ids(page.locator(".stack a.line")) == expected
        assert bool(expected) == (folder != "web/css")


def test_committed_then_has_the_notes_and_titles_of_as_of(visit, project):
    project.note("memories/port", "# The port is 80")
    project.note("memories/trial", "# The trial runs", valid_until="2999-01-01")
    project.note("memories/later", "# The new tariff holds", valid_from="2999-01-01")
    project.note("memories/typo", "# A key is wrong", remind="{a: b}")
    project.note("memories/spring", "# For the spring", valid_from="2025-03-01", valid_until="2025-06-01")
    project.commit(date="2025-01-10T12:00:00Z")
    project.note("memories/port", "# The port is 443")
    project.commit(date="2025-06-10T12:00:00Z")
    project.git("mv", ".memory/memories/port.md", ".memory/memories/server-port.md")
    project.note("memories/skewed", "# Committed by a clock that was ahead")
    project.commit(date="2025-09-10T12:00:00Z")
    project.commit(date="2025-08-10T12:00:00Z")
    project.note("memories/unsaved", "# Not committed")
    page = visit(built(project), "timeline?by=commit")
    assert in_force(page, "2025-01-31")["server-port"] == "The port is 80"
    for date in ("2025-01-09", "2025-01-10", "2025-03-01", "2025-06-01", "2025-06-10", "2025-08-15", "3000-01-01"):
        assert sorted(in_force(page, date).values()) == sorted(listed(project, "--as-of", date).values())
    expect(page.locator(".lead")).to_contain_text("read as the present")


def test_true_then_has_the_notes_of_valid_at(visit, project):
    project.note("memories/undated", "# Undated")
    project.note("memories/old", "# Old", created="2025-01-01", superseded_by="new")
    project.note("memories/new", "# New", created="2025-02-01", valid_from="2025-03-01", superseded_by="newest")
    project.note("memories/newest", "# Newest", created="2025-05-01", valid_until="2999-01-01")
    project.note("memories/orphan", "# Orphan", created="2025-01-01", superseded_by="nobody")
    project.note("memories/waiting", "# Waiting", created="2025-01-01", superseded_by="leaky")
    project.note("memories/leaky", f"# Leaky\n{SECRET}", created="2025-04-01")
    page = visit(built(project), "timeline")
    for date in ("1999-01-01", "2025-01-01", "2025-02-28", "2025-03-01", "2025-04-30", "2025-05-01", "3000-01-01"):
        assert in_force(page, date) == listed(project, "--valid-at", date)


@pytest.mark.parametrize(("route", "flag"), [("timeline", "--valid-at"), ("timeline?by=commit", "--as-of")])
def test_a_packs_notes_count_over_time_as_for_the_commands(visit, project, tmp_path, route, flag):
    project.note("memories/own", "# Our own")
    project.commit(date="2025-01-01T00:00:00Z")
    with_pack(project, tmp_path)
    project.commit(date="2025-02-01T00:00:00Z")
    project.note("conventions/pnpm", "# Use pnpm", supersedes="[org:npm]", created="2025-03-01")
    project.commit(date="2025-03-01T00:00:00Z")
    page = visit(built_locally(project), route)
    for date in ("2025-01-15", "2025-02-15", "2025-03-15"):
        assert in_force(page, date) == listed(project, flag, date)
    assert "org:npm" in in_force(page, "2025-02-15")


def test_a_deleted_note_is_counted_and_not_named(visit, project):
    project.note("memories/kept", "# Kept")
    project.note("memories/gone", "# Regretted")
    project.commit(date="2025-01-01T00:00:00Z")
    project.run("forget", "gone")
    project.commit(date="2025-02-01T00:00:00Z")
    page = visit(built(project), "timeline?by=commit")
    assert in_force(page, "2025-01-15") == {"kept": "Kept"}
    expect(page.get_by_role("status")).to_contain_text(f"{len(listed(project, '--as-of', '2025-01-15'))} notes")
    assert "regret" not in page.content().lower()


def test_the_published_live_block_says_what_it_is_made_of(visit, project, tmp_path):
    project.note("conventions/tabs", "# Use tabs")
    project.commit()
    page = visit(built(project), "?block=live")
    expect(page.locator(".block")).to_have_text(project.run("prewarm").stdout)
    expect(page.locator(".foot")).not_to_contain_text(re.compile("uncommitted|packs"))
    with_pack(project, tmp_path)
    project.note("conventions/draft", "# Squash every branch")
    page = visit(built(project), "?block=live")
    expect(page.locator(".block")).to_contain_text("Squash every branch")
    expect(page.locator(".block")).not_to_contain_text("npm")
    expect(page.locator(".foot")).to_contain_text(re.compile("uncommitted.*packs, which are left out"))


def test_words_match_as_they_do_for_search(visit, project):
    project.note("memories/auth-k3x9q", "# Refresh the token hourly")
    project.note("memories/retry", "# One retry is enough\nThe cache is dropped.")
    project.note("memories/lookup", "# Call `getUserById` once")
    project.note("memories/rows", "# Таблица заказов")
    project.note("memories/ended-p7w2m", "# Poll the carrier", valid_until="2020-01-01")
    page = visit(built(project), "notes")
    queries = ("refreshing tokens", "token.", "(Tokens),", "retries", "retrying", "caching", "dropping", "таблицы")
    for query in (*queries, "get_user_by_id", "what about the users?"):
        page.get_by_role("searchbox").fill(query)
        [hit] = project.json("search", query)["notes"]
        assert linked_ids(page.locator(".result")) == [hit["id"]], query
    for query, note in (("[k3x9q]", "auth-k3x9q"), ("see [k3x9q].", "auth-k3x9q"), ("[p7w2m]", "ended-p7w2m")):
        page.get_by_role("searchbox").fill(query)
        assert linked_ids(page.locator(".result")) == [note]
    page.get_by_role("searchbox").fill("refreshing tokens")
    expect(page.locator(".result mark")).to_have_text(["Refresh", "token"])


def test_only_a_withheld_note_is_listed_as_withheld_and_its_line_is_given(visit, project):
    project.write(".memory/config.yaml", "prewarm:\n  budgte: 300\n")
    project.write(".memory/memories/broken.md", "---\ntags: [a]\ncreated: whenever\n---\n# Broken\n")
    lines = {item["file"]: item["line"] for item in project.json("check", code=1)["findings"]}
    page = visit(built(project))
    for heading, file in (("Withheld", ".memory/memories/broken.md"), ("settings", ".memory/config.yaml")):
        group = page.locator("details", has=page.locator("summary", has_text=heading))
        expect(group.locator(".trouble > code")).to_have_text([f"{file}:{lines[file]}"])
    assert lines[".memory/memories/broken.md"] == 3


@pytest.mark.parametrize("deletion", [("git", "rm", ".memory/memories/port.md"), ("memfiles", "forget", "port")])
def test_a_note_that_a_revert_restored_has_the_history_of_log(visit, project, deletion):
    for port in (80, 443):
        project.note("memories/port", f"# The port\nIt is {port}.")
        project.commit()
    project.spawn(*deletion)
    project.commit()
    project.git("revert", "--no-edit", "HEAD")
    page = visit(built(project), "notes/port")
    changes = project.json("log", "port")["changes"]
    assert len(changes) == 4
    expect(page.locator(".history strong")).to_have_text([change["change"].capitalize() for change in changes])
    expect(page.locator(".history p code")).to_have_text([change["commit"][:12] for change in changes])
    expect(page.locator(".history ins")).to_have_text("443")
