import re
import shlex
import signal
import subprocess
import sys
import threading

import pytest

from memfiles.search import index, nearest
from tests.search.models import server as scripted
from tests.search.models.asking import use_llm

server = scripted.server

OLD = "# Webhook signatures are verified with the raw request body\n\nParsing the JSON first breaks the Stripe HMAC."
NEW = "Mount the raw body parser before Stripe webhook signatures are verified"
REPLY = {"keywords": ["hmac", "HMAC", "a, b"], "tags": ["Payments API"], "context": "When adding\nmiddleware."}


@pytest.fixture
def project(project):
    project.note("memories/webhooks", OLD)
    project.note("memories/logo", "# The logo is dark green")
    project.note("memories/body", "# The body font is Inter")
    return project


@pytest.fixture
def model(project, server):
    use_llm(project, "ollama:tiny", server.url)
    server.reply = REPLY | {"links": {"webhooks": "refines"}}
    return server


def offered(warning):
    return shlex.split(re.search("`memfiles (.*)`", warning)[1])


def test_only_the_clearly_related_are_linked_and_only_in_the_new_file(project):
    project.commit()
    note = project.memory.add(NEW)
    assert (note.links, project.warnings) == ({"related": ("webhooks",)}, [])
    assert project.git("status", "--porcelain") == f"?? {note.file}"
    assert project.memory.add("The footer is dark").links == {}


def test_links_are_few_and_never_to_ended_notes_or_sessions(project):
    project.note("memories/ended", f"# {NEW}", valid_until="2020-01-01")
    project.note("sessions/monday", f"# {NEW}")
    for number in range(4):
        project.note(f"decisions/d{number}", f"# {NEW} {number}")
    for number in range(60):
        project.note(f"memories/m{number}", f"# Filler {number}")
    assert [target[0] for target in project.memory.add(NEW).links["related"]] == ["d"] * 3


def test_a_shared_note_never_links_to_a_private_one(project):
    private = project.memory.add(NEW + " locally", kind="decision", private=True)
    assert private.links == {"related": ("webhooks",)}
    assert private.id not in project.read(project.memory.add(NEW).file)


def test_no_enrich_writes_only_what_was_given(project, model):
    project.note("conventions/npm", "# Use npm")
    assert project.json("add", NEW, "--no-enrich")["links"] == {}
    assert project.memory.add_convention("Use pnpm", enrich=False).new
    assert model.requests == project.warnings == []


@pytest.mark.parametrize(("old", "new"), [("Use npm", "Use pnpm"), ("Always squash commits", "Never squash commits")])
def test_the_command_that_a_contradiction_offers_ends_the_old_note(project, old, new):
    project.note("conventions/old rule", f"# {old}")
    [warning] = project.run("add-convention", new, "--why", "It's better").stderr.splitlines()
    assert "seems to contradict old rule" in warning
    note = project.json(*offered(warning))
    ended = project.memory.show("old rule")
    assert (note["title"], ended.superseded_by, ended.valid_until) == (new, note["id"], note["created"])
    assert project.json(*offered(warning)) == note


def test_a_contradiction_that_the_author_has_dealt_with_gets_no_warning(project):
    project.note("conventions/npm", "# Use npm", valid_until="2998-01-01")
    project.memory.add_convention("Use yarn", valid_from="2999-01-01", valid_until="2999-02-01")
    project.memory.add_convention("Use pnpm", supersedes="npm", valid_until="2998-01-01")
    assert project.warnings == []


def test_a_private_note_is_not_offered_the_end_of_a_shared_one(project):
    project.note("conventions/npm", "# Use npm")
    project.memory.add_convention("Use pnpm", private=True)
    assert [("contradict npm" in said, "--supersedes" in said) for said in project.warnings] == [(True, False)]


def test_a_note_supersedes_neither_itself_nor_its_successor(project):
    assert "itself" in project.run("edit", "logo", "--supersedes", "logo", code=1).stderr
    project.run("edit", "logo", "--supersedes", "body")
    assert "has ended" in project.run("edit", "body", "--supersedes", "logo", code=1).stderr


@pytest.mark.parametrize("indexed", [True, False])
def test_a_copy_is_found_among_many_like_it_without_waiting_for_the_index(project, monkeypatch, indexed):
    later = []
    monkeypatch.setattr(index, "_HURRIED_NOTES", 5)
    monkeypatch.setattr(nearest, "refresh_caches_later", later.append)
    for number in range(50):
        project.note(f"memories/a{number}", "# Own each queue\n\nOwn each queue.", tags="[own, each, queue]")
    project.note("memories/z", "# Own each queue")
    project.note("memories/zz", "# The")
    if indexed:
        project.memory.search("queue")
    assert [project.memory.add(title).id for title in ("Own each queue", "The")] == ["z", "zz"]
    assert bool(later) != indexed


def test_the_model_labels_the_note_and_types_its_links(project, model):
    note = project.memory.add(NEW)
    assert (note.keywords, note.tags, note.context) == (("HMAC", "a b"), ("payments-api",), "When adding middleware.")
    assert (note.links, project.warnings) == ({"refines": ("webhooks",)}, [])
    again = project.memory.add(NEW)
    assert (again.id, again.new, len(model.requests)) == (note.id, False, 1)


def test_the_model_can_strike_a_link_and_cannot_invent_one(project, model):
    model.reply = REPLY | {"links": {"webhooks": "unrelated", "logo": "related"}}
    assert project.memory.add(NEW).links == {}


def test_a_contradiction_that_the_model_finds_is_warned_of(project, model):
    model.reply = REPLY | {"links": {"webhooks": "contradicts"}}
    note = project.memory.add(NEW)
    [warning] = project.warnings
    project.run(*offered(warning))
    assert project.memory.show("webhooks").superseded_by == note.id
    assert [finding for finding in project.memory.check() if finding.code in ("conflict", "link")] == []


def test_what_the_author_gave_is_kept(project, model):
    note = project.memory.add(NEW, tags=["mine"], links={"caused_by": ["webhooks"]}, confidence=0.5, paths=["src"])
    assert (note.tags, note.links) == (("mine",), {"caused_by": ("webhooks",)})
    assert (note.title, note.confidence, note.paths, note.keywords[0]) == (NEW, 0.5, ("src",), "HMAC")


def test_a_failing_model_leaves_the_plain_note_and_one_warning(project, model):
    model.answer(429, {})
    done = project.run("add", NEW)
    assert ["429" in line for line in done.stderr.splitlines()] == [True]
    assert project.memory.list()[0].links == {"related": ("webhooks",)}


def test_private_notes_reach_only_a_local_model_and_never_a_shared_notes_prompt(project, model):
    project.memory.add(NEW + " in Zanzibar", kind="decision", private=True, tags=["zanzibar"])
    project.memory.add(NEW)
    assert ["zanzibar" in text.lower() for text in model.texts] == [True, False]
    use_llm(project, "ollama:big-cloud", model.url)
    assert project.memory.add("My own server is called Moth", private=True).keywords == ()
    assert len(model.requests) == 2


def test_what_the_gate_refuses_is_never_sent(project, model):
    key = "AKIA" + "Q7ZP3XK9M2WD5TRB"
    project.run("add", NEW, "--body", key, code=1)
    project.note("memories/leak", f"# {NEW}\n\n{key}")
    project.memory.add(NEW)
    assert ["leak" in text or key in text for text in model.texts] == [False]


def test_others_can_write_while_the_model_thinks_and_their_edit_stands(project, model):
    def edit(handler, texts):
        project.run("edit", "mount-the-raw", "--tag", "edited")

    model.script = edit
    note = project.memory.add(NEW)
    assert (note.tags, note.keywords, project.warnings) == (("edited",), (), [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_being_stopped_while_the_model_thinks_leaves_the_plain_note(project, model, name):
    asked = threading.Event()
    model.script = lambda *args: asked.set() or model.hang(*args)
    with subprocess.Popen(
        ["memfiles", "add", NEW],
        cwd=project.root,
        stderr=subprocess.PIPE,
        text=True,
        # A job in a shell's background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert asked.wait(120)
        process.send_signal(getattr(signal, name))
        said = process.communicate()[1]
    assert ("is written" in said, "Traceback" in said) == (name == "SIGINT", False)
    note = project.memory.add(NEW)
    assert (note.new, note.links) == (False, {"related": ("webhooks",)})


def test_without_a_model_add_loads_no_client(project):
    assert not project.imports("add", NEW) & {"memfiles.search.models.served", "fastjsonschema"}
