"""Against the real all-MiniLM-L6-v2."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from memfiles.repo.state import NO_DOWNLOAD
from memfiles.search.models import ModelError, local
from tests.search.models.asking import ask, modules, refusal, use

pytestmark = pytest.mark.skipif(not find_spec("onnxruntime"), reason="onnxruntime has no build for this Python")

# Read before HOME is replaced, so that the model is downloaded once and not for each test.
HUB_CACHE = local.hub_cache()
GOAL = "users get logged out at random"


@pytest.fixture(scope="session")
def minilm():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", HUB_CACHE)
        try:
            return Path(local.folder_of("", "", download=True))
        except ModelError as error:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.fixture(autouse=True)
def notes(project, scratch_home):
    use(project, "local")
    project.note("corrections/tokens", "# Login tokens expire after an hour\n\nRefresh the session before it ends.")
    project.note("memories/rounding", "# Round invoice totals with Decimal")
    yield
    shutil.rmtree(scratch_home / ".cache", ignore_errors=True)


@pytest.fixture
def downloaded(minilm, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", HUB_CACHE)


@pytest.fixture
def empty_hub(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    return server


def test_a_note_is_found_by_meaning_anywhere_in_it(project, downloaded):
    filler = "Paint the garden shed green. " * 300
    project.note("memories/shed", f"# Handbook\n\n{filler}")
    project.note("memories/long", f"# Handbook\n\n{filler}\n\n" + "People are signed out of their accounts. " * 30)
    project.note("memories/dense", "# Table\n\n" + "xqzjvkw" * 300 + "한국어" * 300)
    found = ask(project, GOAL + " \udcff")
    assert min(found.pop("tokens"), found.pop("long")) > max(found.values()) + 0.15
    assert project.warnings == []


def test_a_downloaded_model_needs_no_hub_client(project, downloaded):
    loaded, found = modules(project)
    assert found
    assert not loaded & {"huggingface_hub", "memfiles.search.models.served", "torch"}


def test_a_hook_writes_no_copy_of_the_model_and_survives_a_damaged_one(project, downloaded, scratch_home):
    assert modules(project, hook=True)[1]
    assert not (scratch_home / ".cache").exists()
    assert modules(project)[1]
    (weights,) = scratch_home.glob(".cache/memfiles/models/*/*/weights")
    weights.write_bytes(b"")
    assert modules(project, hook=True)[1]


def test_a_folder_serves_and_a_broken_one_is_one_warning(project, minilm):
    folder = project.root / "model"
    folder.mkdir()
    use(project, "local:./model")
    assert "exported to ONNX" in refusal(project)
    shutil.copy(minilm / "tokenizer.json", folder)
    (folder / "model.onnx").write_text("junk")
    assert "cannot run the model" in refusal(project)
    shutil.copy(minilm / "onnx/model.onnx", folder)
    found = ask(project, GOAL)
    assert found["tokens"] > found["rounding"]
    project.write("model/1_Pooling/config.json", '{"pooling_mode_cls_token": true}')
    assert ask(project, GOAL) != found
    (folder / "model.onnx").unlink()


def test_a_folder_in_the_repo_never_stands_in_for_a_name(project, empty_hub):
    for file in ("tokenizer.json", "model.onnx"):
        project.write(f"{local.DEFAULT}/{file}", "")
    assert "not downloaded yet" in refusal(project, index_later=pytest.fail)


def test_only_a_person_downloads(project, empty_hub, monkeypatch):
    assert "run `memfiles search`" in refusal(project, index_later=pytest.fail)
    monkeypatch.setenv(NO_DOWNLOAD, "1")
    assert "run `memfiles search`" in refusal(project)
    assert empty_hub.requests == []


def test_a_failed_download_says_what_to_check(project, empty_hub):
    code = "from memfiles.search.models import local\ntry: local.folder_of('no/model', '', download=True)\n"
    done = project.spawn("python", "-c", code + "except Exception as error: print(error)", env={"HF_HUB_OFFLINE": "1"})
    assert "cannot download no/model" in done.stdout


def test_without_the_extra_the_warning_names_it(project, monkeypatch):
    for file in ("tokenizer.json", "model.onnx"):
        project.write(f"model/{file}", "")
    use(project, "local:./model")
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert "memfiles[semantic]" in refusal(project)


def test_a_goal_brings_up_a_correction_that_shares_no_word_with_it(project, downloaded):
    for number in range(40):
        project.note(f"corrections/c{number}", f"# Case {number}\n## Fix\nLook twice.", created="2026-01-01")
    assert project.memory.prewarm(goal=GOAL, budget=100).ids[0] == "tokens"
    assert "close in meaning" in project.memory.search(GOAL)[0].reasons[0]
    use(project, "")
    assert "tokens" not in project.memory.prewarm(goal=GOAL, budget=100).ids
