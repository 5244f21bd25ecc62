import os
import shutil
import sys
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfiles.notes.note import Note
from memfiles.repo.files import Lock
from memfiles.search import embeddings
from tests.project import Project
from tests.search.models import server as scripted
from tests.search.models.asking import ask, modules, refusal, use

server = scripted.server


@pytest.fixture
def project(project, server):
    use(project, "ollama:small", server.url)
    project.note("memories/apples", "# Apples are red")
    project.note("memories/sky", "# The sky is blue")
    return project


@pytest.fixture
def later(monkeypatch):
    """A hook's `index_later`. The hook's patience is raised, so that a busy machine fails no test."""
    monkeypatch.setattr(embeddings, "_HURRIED_SECONDS", 60)
    return Mock()


def many(project, count):
    for number in range(count):
        project.note(f"memories/n{number}", f"# Fact number{number}")


def cached(project, pattern):
    return list(project.root.glob(f".git/memfiles/cache/*/vectors/{pattern}"))


def test_each_note_gets_its_cosine(project):
    assert ask(project, "apples are red") == pytest.approx({"apples": 1, "sky": 0})
    assert ask(project, " \n") == {}
    assert project.warnings == []


def test_a_server_needs_no_numpy(project, monkeypatch):
    loaded, found = modules(project)
    assert found
    assert "numpy" not in loaded
    monkeypatch.setitem(sys.modules, "numpy", None)
    assert ask(project, "apples are red") == pytest.approx({"apples": 1, "sky": 0})


@pytest.mark.parametrize("choice", ["", "off"])
def test_off_loads_nothing_whatever_the_store_says(project, server, choice):
    use(project, choice)
    project.note("memories/sly", "# Sly", embeddings="ollama:small", embeddingsUrl=server.url)
    loaded, found = modules(project)
    assert not found
    assert not loaded & {"numpy", "memfiles.search.models.served", "memfiles.search.models.local"}


@pytest.mark.parametrize("choice", ["true", "ollama", "openai:", "bert:small"])
def test_an_unknown_choice_lists_the_known_ones(project, choice):
    use(project, choice)
    assert "ollama:MODEL" in refusal(project)


def test_a_text_is_embedded_once_wherever_it_goes(project, server, tmp_path):
    first = ask(project, "red")
    (project.root / ".memory/memories/sky.md").unlink()
    project.note("decisions/sky", "# The sky is blue", tags="[weather]")
    project.commit()
    project.git("worktree", "add", "-q", tmp_path / "other")
    server.requests.clear()
    assert ask(project, "red") == ask(Project(tmp_path / "other"), "red") == first
    assert server.texts == ["red", "red"]


def test_an_upgrade_keeps_the_vectors_and_another_model_does_not(project, server):
    ask(project, "red")
    (build,) = project.root.glob(".git/memfiles/cache/[0-9]*")
    shutil.copytree(build / "vectors", build.with_name("older") / "vectors")
    shutil.rmtree(build / "vectors")
    server.requests.clear()
    assert len(ask(project, "red")) == 2
    assert server.texts == ["red"]
    use(project, "ollama:large")
    server.size = 300
    assert len(ask(project, "red")) == 2
    assert len(server.texts) == 4


def test_a_long_note_scores_by_its_best_chunk(project):
    project.note("memories/long", "# Handbook\n\n" + "filler " * 2000 + "needle " * 500 + "filler " * 2000)
    assert ask(project, "needle")["long"] > 0.99


@given(st.text(max_size=400), st.lists(st.text(max_size=40), max_size=20), st.integers(1, 30))
def test_chunks_cover_the_whole_note(title, pieces, times):
    body = " ".join(f"{piece} <{turn}.{at}>" for turn in range(times) for at, piece in enumerate(pieces))
    note = Note(kind="memory", title=title, body=body, id="", file="", status="", origin="")
    words = {word for text in embeddings.note_chunks(note) for word in text.split()}
    assert {word for word in f"{title} {body}".split() if len(word) <= 24} <= words


def test_a_long_query_keeps_both_ends(project, server):
    ask(project, "first " + "log line " * 50_000 + "last")
    words = server.texts[0].split()
    assert (words[0], words[-1]) == ("first", "last")
    assert len(words) <= embeddings.CHUNK_TOKENS


def test_an_interrupted_build_carries_on(project, server):
    many(project, 48)

    def interrupt(done, total):
        if done > 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ask(project, "red", progress=interrupt)
    steps = []
    assert len(ask(project, "blue", progress=lambda *step: steps.append(step))) == 50
    assert steps == [(0, 18), (16, 18), (18, 18)]
    assert len(server.texts) == len(set(server.texts))


def test_a_damaged_cache_is_rebuilt(project):
    first = ask(project, "red")
    for path in cached(project, "*"):
        path.write_text("junk" * 100)
    assert ask(project, "red") == ask(project, "red") == first


def test_a_cache_that_cannot_be_written_is_done_without(project, later):
    ask(project, " ")
    (build,) = project.root.glob(".git/memfiles/cache/[0-9]*")
    (build / "vectors").write_text("")
    many(project, 10)
    assert len(ask(project, "red")) == 12
    assert ask(project, "red", index_later=later)
    assert (later.call_count, project.warnings) == (0, [])


def test_unused_vectors_are_dropped_in_the_end(project, server, monkeypatch):
    monkeypatch.setattr(embeddings, "_SPARE", 0)
    for turn in (0, 1, 2, 3, 0):
        project.note("memories/sky", f"# The sky is shade{turn}")
        assert len(ask(project, "red")) == 2
    assert (server.texts.count("The sky is shade0"), server.texts.count("Apples are red")) == (2, 1)


def test_a_hook_embeds_a_handful_and_leaves_the_rest(project, later):
    many(project, 30)
    project.note("corrections/late", "# Never do that")
    found = ask(project, "red", index_later=later)
    assert "late" in found
    assert (len(found), later.call_count) == (4, 1)
    ask(project, "red")
    project.note("memories/new", "# Just written")
    assert (len(ask(project, "red", index_later=later)), later.call_count) == (34, 1)


def test_a_hook_embeds_only_a_part_of_a_huge_note(project, server, later):
    project.note("corrections/huge", "# Huge\n\n" + " ".join(map(str, range(5000))))
    assert "huge" in ask(project, "red", index_later=later)
    assert (len(server.texts), later.call_count) == (5, 1)


def test_a_hook_does_not_wait_for_a_build(project, later):
    ask(project, "red")
    project.note("memories/new", "# Just written")
    with Lock(str(cached(project, "*.lock")[0])):
        assert set(ask(project, "red", index_later=later)) == {"apples", "sky"}
    assert (later.call_count, project.warnings) == (0, [])


def test_a_server_that_is_down_is_one_warning(project, server):
    server.stop()
    assert "start the server" in refusal(project)


def test_a_server_that_changes_size_is_one_warning(project, server):
    ask(project, "red")
    server.size = 8
    assert "size 8, and 256 before" in refusal(project)


def test_vectors_of_the_wrong_size_are_not_kept(project, server):
    server.script = lambda handler, texts: (200, {"embeddings": [[1]] * 2}) if len(texts) == 2 else None
    assert "size 1, and 256 before" in refusal(project)
    server.script = lambda handler, texts: None
    assert len(ask(project, "red")) == 2


def test_hooks_leave_a_slow_server_alone_for_a_while(project, server, later, monkeypatch):
    server.script = server.hang
    with monkeypatch.context() as patch:
        patch.setattr(embeddings, "_HURRIED_SECONDS", 0.1)
        assert "in time" in refusal(project, index_later=later)
    server.script = lambda handler, texts: None
    assert "in time" in refusal(project, "second", index_later=later)
    assert "second" not in server.texts
    assert later.call_count == 1
    os.utime(cached(project, "*.failed")[0], (0, 0))
    assert ask(project, "red", index_later=later)


def test_hooks_return_once_a_search_finds_the_server_quick(project, server, later, monkeypatch):
    server.answer(503, b"")
    refusal(project, index_later=later)
    server.script = lambda handler, texts: server.hang(handler, texts) if server.texts.count("red") == 2 else None
    monkeypatch.setattr(embeddings, "_HURRIED_SECONDS", 0.1)
    assert ask(project, "red")
    assert "503" in refusal(project, index_later=later)
    server.script = lambda handler, texts: None
    monkeypatch.setattr(embeddings, "_HURRIED_SECONDS", 60)
    assert ask(project, "blue")
    assert ask(project, "blue", index_later=later)


def test_private_notes_go_only_to_this_machine(project, server, monkeypatch):
    project.write(".git/memfiles/notes/memories/mine.md", "# My own thoughts\n")
    # The scripted server stands in as the proxy, so the name is never looked up.
    monkeypatch.setenv("http_proxy", server.url)
    use(project, "ollama:small", "http://elsewhere.invalid")
    assert set(ask(project, "thoughts")) == {"apples", "sky"}
    assert "My own thoughts" not in server.texts
    use(project, "ollama:small", server.url)
    assert "mine" in ask(project, "thoughts")


def test_a_query_is_redacted(project, server):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"
    ask(project, f"why is {secret} refused")
    assert "refused" in server.texts[0]
    assert secret[4:20] not in server.texts[0]
