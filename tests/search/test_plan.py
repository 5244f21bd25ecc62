"""The signals beside the words, and when a match is clear enough to push."""

import pytest

from tests.agent import Agent

TOKEN = "# On a 401\n## Tried\nRetrying the billing request with backoff.\n## Fix\nRefresh the token once."
LOG = "\n".join(f"2026-03-14T09:30:{n:02}Z INFO worker{n} finished job{n} on queue{n}" for n in range(60))


def found(project, query):
    return [hit.id for hit in project.memory.search(query)]


def test_links_lead_two_steps_in_either_direction(project):
    project.note("error", "ECONNRESET from the gateway", links="{related: [similar]}")
    project.note("similar", "Sockets close when idle")
    project.note("remedy", "Turn keepalive on, as [[similar]] explains")
    project.note("too-far", "Tune the interval", links="{refines: [remedy]}")
    hits = project.memory.search("ECONNRESET")
    assert [hit.id for hit in hits] == ["error", "similar", "remedy"]
    assert hits[2].reasons == ("is linked with error",)


def test_the_old_words_lead_to_the_note_that_replaced_them(project):
    project.note("old", "Deploy with Capistrano", superseded_by="new")
    project.note("new", "Ship containers")
    assert found(project, "capistrano") == ["new"]


@pytest.mark.parametrize(("others", "second"), [(1, "same-task"), (60, "stranger")])
def test_notes_written_together_rise_together_unless_they_came_in_bulk(project, others, second):
    project.note("best", "Invoice rounding uses cents", created="2026-03-14T09:30:00Z")
    project.note("same-task", "Each invoice has a long and wordy footer", created="2026-03-14T09:31:00Z")
    project.note("stranger", "An invoice is numbered", created="2026-01-01T12:00:00Z")
    for number in range(others):
        project.note(f"n{number}", f"Unrelated thing{number}", created="2026-03-14T09:30:30Z")
    ranked = found(project, "invoice rounding")
    assert (ranked[:2], len(ranked)) == (["best", second], 3)


def test_a_named_tag_or_date_counts(project):
    project.note("plain", "Billing timeout timeout", created="2026-01-05T10:00:00Z")
    project.note("tagged", "Timeout is short", created="2026-02-05T10:00:00Z", tags="billing")
    project.note("dated", "The timeout was raised again and again", created="2026-03-14T10:00:00Z")
    assert "is tagged billing" in next(hit for hit in project.memory.search("billing") if hit.id == "tagged").reasons
    for when in ("in March 2026", "on 14 March, 2026", "2026-03-14"):
        assert found(project, f"timeout {when}")[0] == "dated"


def test_a_correction_is_matched_above_all_by_its_situation(project):
    project.note("corrections/by-fix", "# A\n## Tried\nOne thing.\n## Fix\nRun the migration.")
    project.note("corrections/by-trigger", "# B\n## Trigger\nRun the migration.\n## Fix\nOne thing.")
    assert found(project, "migration") == ["by-trigger", "by-fix"]


def test_doubt_sinks_a_note_and_twins_give_way(project):
    for name in ("a", "b", "c"):
        project.note(name, "Pin the docker image by digest", confidence=1 if name == "b" else 0.9)
    project.note("different", "A docker image must be rebuilt every week")
    assert found(project, "docker image")[:2] == ["b", "different"]


def test_the_files_in_hand_break_a_tie(project):
    for place in ("api", "web"):
        project.note(f"conventions/{place}", f"Validate each email field with {place}lib", paths=place)
    project.note("conventions/other", "Store times in UTC")
    for place in ("api", "web"):
        agent = Agent(project, place)
        agent.read(f"{place}/form.py")
        (project.root / ".git/memfiles/sessions/.main" / f"{place}.0.told").unlink()
        assert agent.prompt("validate the email field").split("\n")[1].endswith(f"[{place}]")


@pytest.mark.parametrize(
    ("prompt", "pushed"),
    [
        ("Retry the billing request with backoff", True),
        (f"Retry the billing request with backoff\n{LOG}", True),
        (f"{LOG}\n\nRetry the billing request with backoff", True),
        (f"Why?\n```\n{LOG}\nError: billing request got a 401, retrying\n```", True),
        ("We met the design team on Monday and agreed on new colours, fonts and icons for every page. " * 3
         + "Also retry the billing request with backoff.", True),
        ("Rename the billing page's logo and move it to the left of the header", False),
        (f"What does this mean?\n{LOG}", False),
    ],
    ids=lambda value: str(value)[-25:],
)  # fmt: skip
def test_only_a_clear_match_is_pushed_however_long_the_prompt(project, prompt, pushed):
    project.note("corrections/token", TOKEN)
    for number in range(9):
        project.note(f"conventions/r{number}", f"Keep module{number} free of cycles")
    assert ("Refresh the token" in Agent(project).prompt(prompt)) is pushed
