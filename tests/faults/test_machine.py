"""A full disk, a read-only git directory, caches that are not ours, and output that has nowhere to go."""

import marshal
import os
import resource
import shutil
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest

from tests.faults.harness import contents, copy_of, events, said
from tests.project import Project

PROMPT = "when do we deploy the zebra?"
# Each runs in a mount namespace of its own, which ends with it.
READ_ONLY = "mount --bind .git .git && mount -o remount,bind,ro .git"
FULL = """
mkdir ../disk && mount -t tmpfs -o size=1m tmpfs ../disk && cp -a . ../disk/project && home=$PWD && cd ../disk/project
cat /dev/zero >../filler 2>/dev/null
trap 'cp -a . "$home/../after"' EXIT
"""


@pytest.fixture
def project(project):
    project.note("conventions/zebra", "Deploy the zebra on friday", guard="{command: pip install}")
    project.note("memories/api", "The API retries twice", paths="src")
    project.memory.prewarm(write=True)
    project.commit()
    return project


@pytest.fixture
def mounted(project):
    """Runs a shell script after some mounts. Root ignores permissions, but not these."""

    def run(mounts, script, *args, **options):
        return project.spawn("unshare", "-rm", "sh", "-c", f"{mounts}\n{script}", "sh", *args, **options)

    if not shutil.which("unshare") or run(READ_ONLY, "", code=None).returncode:
        pytest.skip("needs a mount namespace")
    return run


def answers(project, run):
    start, prompt, denial, pushed = (said(run(payload)) for payload in events(project, PROMPT))
    assert "zebra" in start + prompt
    assert "deny" in denial
    assert "retries" in start + pushed


def test_on_a_full_disk_reads_work_and_writes_are_refused_whole(project, mounted, tmp_path):
    project.note("conventions/new", "Store times in UTC")
    project.write("RULES.md", "- Never force-push to main.\n")
    writes = ["add New --supersedes zebra", "retire api", "import RULES.md", "prewarm --write", "init", "setup claude"]
    writes += ["add Mine --private", "feedback api --helped"]
    script = "".join(f"memfiles {args} >/dev/null && echo done: {args.split()[0]}\n" for args in writes)
    done = mounted(FULL, f"{script}memfiles search zebra && memfiles prewarm")
    assert "done:" not in done.stdout
    assert done.stdout.count("Deploy the zebra") == 2
    assert ["No space left" in line for line in done.stderr.splitlines()] == [True] * len(writes), done.stderr
    assert contents(tmp_path / "after") == contents(project.root)


def test_on_a_full_disk_hooks_still_answer(project, mounted, tmp_path):
    def run(payload):
        done = mounted(FULL, "memfiles hook claude", stdin=payload.replace(str(tmp_path), str(tmp_path / "disk")))
        for folder in ("disk", "after"):
            shutil.rmtree(tmp_path / folder)
        return done

    answers(project, run)


def test_a_record_that_only_partly_fits_is_kept_elsewhere_and_spoils_no_other(project):
    project.memory.session_start("Ship it")
    [journal] = (project.root / ".git/memfiles/sessions").rglob("*.jsonl")
    room = journal.stat().st_size + 20
    subprocess.run(
        ["memfiles", "session", "note", "The cache is cold"],
        cwd=project.root,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    project.memory.session_note("The queue is slow")
    recovered = project.memory.session_recover().text
    assert ("The cache is cold" in recovered, "The queue is slow" in recovered) == (True, True)


@pytest.mark.parametrize("warm", [False, True])
def test_commands_work_with_a_read_only_git_directory(project, mounted, warm):
    if warm:
        project.memory.search("zebra")
    else:
        shutil.rmtree(project.root / ".git/memfiles")
    script = """set -e
    for args in "add Yak" "add Gnu --private" "feedback api --helped" "session start Ship" "session end" check diff
    do memfiles $args >/dev/null; done
    memfiles search yak gnu zebra"""
    found = mounted(READ_ONLY, script).stdout
    assert all(title in found for title in ("Yak", "Gnu", "zebra"))
    assert project.git("status", "--porcelain").count("\n") == 0
    assert {"Yak", "Gnu"} < {note.title for note in project.memory.list()}


def test_with_a_read_only_git_directory_hooks_answer_and_init_changes_nothing(project, mounted):
    before = contents(project.root)
    assert "writable" in mounted(READ_ONLY, "memfiles init", code=1).stderr
    assert contents(project.root) == before
    answers(project, lambda payload: mounted(READ_ONLY, "memfiles hook claude", stdin=payload))
    assert project.git("status", "--porcelain") == ""


def truncated(path, _):
    os.truncate(path, path.stat().st_size // 2)


def other_tables(path, _):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.executescript("CREATE TABLE entries (key, other); CREATE TABLE results (key, value, more NOT NULL)")


def other_data(path, _):
    data = marshal.dumps({"stamps": 1, "other": [1, 2, 3], "more": None})
    path.write_bytes(zlib.crc32(data).to_bytes(4) + data)


def another_repos(path, theirs):
    kind = (path.name.split("-")[0].split("_")[0], path.suffix)
    if twins := [one for one in theirs if (one.name.split("-")[0].split("_")[0], one.suffix) == kind]:
        shutil.copy(twins[0], path)


def cached(project):
    for payload in events(project, PROMPT)[:2]:
        project.run("hook", "claude", stdin=payload.replace('"one"', '"earlier"'))
    project.memory.search("deploy")
    return [path for path in (project.root / ".git/memfiles/cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("spoil", [truncated, other_tables, other_data, another_repos])
def test_a_cache_that_is_not_ours_changes_no_answer(project, tmp_path, spoil):
    other = Project.create(tmp_path / "other")
    other.note("conventions/zebra", "Deploy the walrus on monday")
    theirs = cached(other) if spoil is another_repos else []
    for path in cached(project):
        spoil(path, theirs)
    spoiled = shutil.copytree(project.root / ".git/memfiles/cache", tmp_path / "spoiled")

    def run(*args, **options):
        shutil.rmtree(project.root / ".git/memfiles/cache")
        shutil.copytree(spoiled, project.root / ".git/memfiles/cache")
        done = project.run(*args, **options)
        assert "walrus" not in done.stdout
        return done

    assert "friday" in run("search", "deploy").stdout
    assert run("hook", "pre-commit").stderr == ""
    answers(project, lambda payload: run("hook", "claude", stdin=payload))


def test_another_versions_cache_is_neither_read_nor_disturbed(project, tmp_path):
    project.memory.search("zebra")
    copy = copy_of(project, tmp_path / "copy")
    [folder] = copy.root.glob(".git/memfiles/cache/[0-9]*")
    with closing(sqlite3.connect(folder / "results.sqlite")) as db, db:
        assert db.execute("UPDATE content SET value = replace(value, 'friday', 'monday')").rowcount
    theirs = folder.rename(folder.with_name("0.0.1-00000000"))
    before = contents(theirs)
    assert "friday" in copy.run("search", "zebra").stdout
    assert contents(theirs) == before


@pytest.mark.parametrize("args", [["list"], ["show", "nothing", "--json"], ["--help"], []])
def test_a_closed_pipe_is_quiet(project, args):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(["memfiles", *args], cwd=project.root, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("args", ["list", "list --json"])
def test_output_to_a_full_disk_is_one_line(project, args):
    [line] = project.spawn("sh", "-c", f"memfiles {args} >/dev/full", code=1).stderr.splitlines()
    assert "No space left" in line


def test_a_command_works_with_its_streams_closed(project):
    project.spawn("sh", "-c", "memfiles add Yak <&- >&- 2>&-")
    assert "Yak" in [note.title for note in project.memory.list()]


def test_hooks_are_not_failed_by_a_closed_pipe(project):
    project.note("conventions/new", "Store times in UTC")
    project.git("add", "-A")
    reader, writer = os.pipe()
    os.close(reader)
    for name in ("claude", "pre-commit"):
        streams = {"input": events(project, PROMPT)[0].encode(), "stdout": writer, "stderr": writer}
        assert subprocess.run(["memfiles", "hook", name], cwd=project.root, **streams).returncode == 0, name
    os.close(writer)
    assert "UTC" in project.git("show", ":.memory/PREWARM.md")


def test_a_private_note_that_has_to_wait_says_that_it_may_be_lost(project, mounted):
    said = mounted(READ_ONLY, "memfiles add Mine --private").stderr
    assert "is lost if this worktree is removed" in said
    project.run("list")
    assert list(project.root.glob(".git/memfiles/notes/memories/mine-*"))
