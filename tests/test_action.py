"""The action and the example pipelines, with their scripts run against real repos."""

import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.project import Project

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples/ci"
ZEROS = "0" * 40

pytestmark = [pytest.mark.posix, pytest.mark.skipif(not shutil.which("bash"), reason="the scripts need bash")]


def load(path):
    return yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader)


@pytest.fixture
def origin(project):
    """`main` has a guard and an old line that breaks it, and `topic` adds a note."""
    project.write(".memory/config.yaml", "prewarm:\n  files: []\n")
    project.note("corrections/log", "# Use the logger", guard="{code: 'print\\('}")
    project.commit()
    project.write("old.py", "print(1)\n")
    project.commit()
    project.git("checkout", "-qb", "topic")
    project.note("conventions/tabs", "# Indent with tabs")
    project.commit()
    return project


def checkout(origin, ref, *, depth=1):
    """As actions/checkout does it: one ref, detached."""
    clone = Project.create(origin.root.with_name("runner"))
    clone.git("remote", "add", "origin", origin.root.as_uri())
    clone.git("fetch", "-q", *[f"--depth={depth}"] * bool(depth), "origin", ref)
    clone.git("checkout", "-q", "FETCH_HEAD")
    return clone


def act(clone, code=0, **env):
    summary = clone.root.with_name("summary.md")
    summary.write_text("")
    env = {"GITHUB_STEP_SUMMARY": str(summary), "DEFAULT_BRANCH": "main", "GITHUB_EVENT_NAME": "push"} | env
    done = clone.spawn("bash", ROOT / "action/review.sh", code=code, env=env)
    return done.stdout, summary.read_text(encoding="utf-8")


def pull_request(origin):
    """`main` moves on, and the forge merges `topic` into it under a ref of its own."""
    origin.git("checkout", "-q", "main")
    origin.note("conventions/other", "# Somebody else's rule")
    origin.write("other.py", "print(2)\n")
    origin.commit()
    origin.git("checkout", "-q", "--detach")
    origin.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    origin.git("update-ref", "refs/pull/1/merge", "HEAD")
    return "refs/pull/1/merge"


@pytest.mark.parametrize("depth", [0, 1])
def test_a_pull_request_is_judged_on_its_own_changes(origin, depth):
    clone = checkout(origin, pull_request(origin), depth=depth)
    _, summary = act(clone, GITHUB_EVENT_NAME="pull_request", TARGET_BRANCH="main")
    assert "Indent with tabs" in summary
    assert "Somebody" not in summary


def test_packs_are_fetched_only_when_asked_for(origin, tmp_path):
    pack = Project.create(tmp_path / "acme")
    pack.note("conventions/logs", "# Write logs as JSON")
    pack.commit()
    origin.run("pack", "add", pack.root, env={"XDG_CACHE_HOME": str(tmp_path / "laptop")})
    origin.commit()
    clone, event = checkout(origin, pull_request(origin)), {"TARGET_BRANCH": "main"}
    assert "not compared" in act(clone, **event)[1]
    assert "Write logs as JSON" in act(clone, INPUT_PACKS="true", **event)[1]


def test_the_summary_is_written_when_the_check_fails(origin):
    origin.write("new.py", "print(3)\n")
    origin.commit()
    log, summary = act(
        checkout(origin, pull_request(origin)), 1, GITHUB_EVENT_NAME="pull_request", TARGET_BRANCH="main"
    )
    assert "new.py" in log
    assert "old.py" not in log
    assert "Indent with tabs" in summary


def test_a_branch_is_judged_whole_on_every_push(origin):
    clone = checkout(origin, "topic")
    for before in (ZEROS, origin.git("rev-parse", "HEAD")):
        assert "1 added" in act(clone, GITHUB_REF="refs/heads/topic", PUSH_BEFORE=before)[1]


def test_a_push_to_the_default_branch_is_judged_from_the_commit_before(origin):
    before = origin.git("rev-parse", "main")
    origin.git("branch", "-f", "main")
    assert "1 added" in act(checkout(origin, "main"), GITHUB_REF="refs/heads/main", PUSH_BEFORE=before)[1]


@pytest.mark.parametrize("before", [ZEROS, "1" * 40], ids=["first", "forced"])
def test_a_push_with_no_base_shows_every_note(origin, before):
    log, summary = act(checkout(origin, "main"), GITHUB_REF="refs/heads/main", PUSH_BEFORE=before)
    assert "::notice" in log
    assert "1 added, from the start" in summary


def test_inputs_are_data_and_bad_ones_are_named(origin):
    clone = checkout(origin, "topic")
    assert "1 added" in act(clone, INPUT_BASE="origin/main", INPUT_STRICT="true")[1]
    clone.git("remote", "set-head", "origin", "main")
    assert clone.git("rev-parse", "HEAD~1")[:12] in act(clone, INPUT_BASE="HEAD~1")[1]
    for base in ("nope", "--help", "$(touch made)", "main:made"):
        assert f"{base} is not a known branch" in act(clone, 1, INPUT_BASE=base)[0]
    assert not (clone.root / "made").exists()
    assert "true or false" in act(clone, 1, INPUT_STRICT="yes")[0]


def test_a_checkout_that_cannot_be_deepened_says_what_to_do(origin):
    clone = checkout(origin, "topic")
    clone.git("remote", "remove", "origin")
    assert "fetch-depth: 0" in act(clone, 1, TARGET_BRANCH="main")[0]


def test_nothing_is_interpolated_into_a_script():
    steps = [step for step in load(ROOT / "action.yml")["runs"]["steps"] if "run" in step]
    for step in steps:
        assert "${{" not in step["run"]
        script = (ROOT / re.search(r"action/\w+\.sh", step["run"])[0]).read_text()
        assert [name for name in step["env"] if name not in script] == []


def test_the_gitlab_job_runs(origin):
    script = "\n".join(load(EXAMPLES / "gitlab-ci.yml")["memory"]["script"])
    origin.spawn("sh", "-ec", script, env={"CI_MERGE_REQUEST_DIFF_BASE_SHA": origin.git("rev-parse", "main")})
    assert "Indent with tabs" in origin.read("memory-diff.md")


def test_a_busy_repo_gets_its_block_from_the_default_branch(bare_project):
    dev = bare_project
    dev.run("init")
    dev.note("conventions/npm", "# Use npm")
    dev.commit()
    dev.write(".memory/config.yaml", "format: 1\nprewarm:\n  files: []\n")
    dev.commit()
    dev.git("checkout", "-qb", "topic")
    dev.run("add-convention", "Use pnpm", "--supersedes", "npm")
    dev.commit()
    assert "Use npm" in dev.read("AGENTS.md")
    dev.run("check", "--strict", "--base", "main")

    dev.git("branch", "-f", "main")
    runner = checkout(dev, "main")
    # A merge that lands while the job runs makes its first push fail.
    dev.note("conventions/tabs", "# Indent with tabs")
    dev.commit()
    dev.git("branch", "-f", "main")
    script = load(EXAMPLES / "prewarm.yml")["jobs"]["regenerate"]["steps"][-1]["run"]
    for _ in range(2):
        runner.spawn("bash", "-ec", script)
    assert dev.git("rev-list", "--count", "topic..main") == "1"
    assert dev.git("diff", "--name-only", "topic", "main").split() == [".memory/PREWARM.md", "AGENTS.md"]
    block = dev.git("show", "main:AGENTS.md")
    assert ("Use pnpm" in block, "tabs" in block, "Use npm" in block) == (True, True, False)


@pytest.mark.skipif(not (shutil.which("actionlint") and shutil.which("shellcheck")), reason=".ci/run installs these")
def test_the_action_and_the_workflows_pass_the_linters(bare_project):
    action = load(ROOT / "action.yml")
    bare_project.write("action.yml", (ROOT / "action.yml").read_bytes())
    for name in ("memory.yml", "prewarm.yml", "pages.yml"):
        # actionlint reads an action's metadata only if the action is local.
        text = (EXAMPLES / name).read_text(encoding="utf-8").replace("uses: OWNER/memfiles@COMMIT", "uses: ./")
        bare_project.write(f".github/workflows/{name}", text)
    bare_project.write(".github/workflows/tests.yml", (ROOT / ".github/workflows/tests.yml").read_bytes())
    # Nor does it read a composite action's steps, so they are given to it as a job.
    steps = {
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in action["inputs"]}}},
        "jobs": {"steps": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}},
    }
    bare_project.write(".github/workflows/steps.yml", yaml.safe_dump(steps))
    bare_project.spawn("actionlint")
    bare_project.spawn("shellcheck", ROOT / ".ci/run", *ROOT.glob("action/*.sh"))
