"""Getting the notes of one commit from a URL, and nothing else of that repo."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from memfiles.errors import MemfilesError
from memfiles.notes.config import read_config
from memfiles.repo import files, git, state
from memfiles.repo.location import STORE, Repo
from memfiles.safety import gate
from memfiles.store import packs, trees
from memfiles.store.layout import is_note_file, kind_of

# What git knows in the user's repo about reaching servers, which a scratch repo would not.
_ACCESS = r"^(credential|http|url|protocol|ssh)\.|^core\.(sshcommand|askpass|gitproxy)$"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-maintenance", "--filter=blob:none")
# Another repo's sessions and weeks say nothing about this one.
_LEFT_OUT = ("session", "reflection")
_MOST_BYTES = 500 * 1024 * 1024
_ABANDONED_SECONDS = 24 * 3600


def home_of(repo: Repo) -> str:
    """Where a relative path starts: the main work tree, so that it means the same in every other."""
    return os.path.dirname(repo.common_dir) if os.path.basename(repo.common_dir) == ".git" else repo.root


def located(repo: Repo, url: str) -> str:
    """A URL as it is, and a path made absolute."""
    is_path = not re.match(r"[^/]*:", url) or os.path.isabs(url)
    return os.path.realpath(os.path.join(home_of(repo), os.path.expanduser(url))) if is_path else url


def latest(repo: Repo, url: str) -> str:
    """The commit at the tip of its default branch."""
    listing = _reach(repo, url, "ls-remote", "--", located(repo, url), "HEAD").decode(errors="replace")
    if not (found := re.search(r"^([0-9a-f]{40,64})\tHEAD$", listing, re.MULTILINE)):
        raise MemfilesError(f"{url} has no commit on its default branch; push one, or set its HEAD", code="fetch")
    return found[1]


def fetch(repo: Repo, url: str, commit: str) -> None:
    """Afterwards this machine has the commit's notes. Nothing is checked out, so no hook, filter or submodule runs."""
    with _scratch(repo, url, commit) as scratch:
        _fetch_commit(scratch, url, commit)
        tree = trees.committed(scratch, commit)
        if not any(file.startswith(f"{STORE}/") for file in tree):
            raise MemfilesError(f"{url} has no {STORE}/ in commit {commit[:12]}; run `memfiles init` there and push")
        notes = {
            file.removeprefix(f"{STORE}/"): blob
            for file, blob in tree.items()
            if is_note_file(file) and kind_of(file.removeprefix(f"{STORE}/")) not in _LEFT_OUT
        }
        config = {file: blob for file, blob in tree.items() if file == f"{STORE}/config.yaml"}
        _fetch_blobs(scratch, url, commit, {blob.name for blob in (*notes.values(), *config.values())})
        _check_format(url, trees.settings(scratch, config)[0])
        texts: dict[str, bytes | str] = {}
        for start in range(0, len(places := list(notes)), 500):
            batch = places[start : start + 500]
            texts.update(zip(batch, trees.read(scratch, [notes[place] for place in batch]), strict=True))
            if sum(map(len, texts.values())) > _MOST_BYTES:
                raise MemfilesError(f"{url} has over 500 MB of notes; split the pack", code="too_large")
        packs.keep(commit, texts)


def _fetch_commit(scratch: Repo, url: str, commit: str) -> None:
    try:
        _reach(scratch, url, *_FETCH, "--depth=1", "origin", commit)
    except MemfilesError as error:
        if not re.search("not our ref|unadvertised|shallow|find remote ref", str(error)):
            raise
        # An old or a plain file server gives only whole branches.
        _reach(scratch, url, *_FETCH, "origin", "+refs/heads/*:refs/remotes/origin/*")
        if commit not in git.run(scratch, "rev-list", "--all").decode().split():
            raise MemfilesError(
                f"{url} has no commit {commit[:12]}, so its history may have been rewritten; "
                "run `memfiles pack update` to pin its latest",
                code="not_found",
            ) from None


def _fetch_blobs(scratch: Repo, url: str, commit: str, wanted: set[str]) -> None:
    """In one request, where git by itself would make one for each."""
    listing = git.run(scratch, "rev-list", "--objects", "--missing=print", f"{commit}:{STORE}").decode(errors="replace")
    if missing := wanted & {line[1:] for line in listing.splitlines() if line.startswith("?")}:
        asked = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin", "origin")
        _reach(scratch, url, *asked, stdin="\n".join(missing).encode() + b"\n")


def _check_format(url: str, config: bytes | None) -> None:
    """Nothing else in a pack's config counts: not its `allow`, and not its own packs."""
    try:
        read_config(config or b"")
    except MemfilesError as error:
        if error.code == "format":
            raise MemfilesError(f"{url}: {error}", code="format") from None


def _reach(repo: Repo, url: str, *args: str, stdin: bytes = b"") -> bytes:
    """A remote helper that the user hasn't allowed by name is refused, as git does for a submodule's URL."""
    limits = (
        "-c",
        "protocol.ext.allow=never",
        "-c",
        "protocol.file.allow=always",
        "-c",
        f"core.hooksPath={os.devnull}",
    )
    try:
        return git.run(repo, *limits, *args, stdin=stdin, env={"GIT_PROTOCOL_FROM_USER": "0"})
    except git.GitError as error:
        cause = gate.defuse(gate.redact(str(error).partition(" failed: ")[2] or str(error)))[:300]
        cause = re.sub(r"^(?:fatal|error): |[:.]$", "", cause)
        helper = re.fullmatch(r"transport '(\w+)' not allowed", cause)
        fix = "check the URL, the network and your access"
        fix = f"if you trust it, set protocol.{helper[1]}.allow to always with `git config`" if helper else fix
        raise MemfilesError(f"cannot fetch {url} ({cause}); {fix}", code="fetch") from None


@contextmanager
def _scratch(repo: Repo, url: str, commit: str) -> Iterator[Repo]:
    parent = os.path.join(os.path.dirname(state.packs_dir()), "fetching")
    os.makedirs(parent, exist_ok=True)
    for left in list(os.scandir(parent)):
        if os.path.isdir(left) and time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        scratch = Repo(folder, os.path.join(folder, ".git"), os.path.join(folder, ".git"))
        git.run(scratch, "init", "-q", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
        known = set(_access(scratch))
        settings = [
            *(setting for setting in _access(repo) if setting not in known),
            ("remote.origin.url", located(repo, url)),
        ]
        # In a file, since a token on a command line can be read by every user of the machine.
        files.append(os.path.join(scratch.git_dir, "config"), "".join(_written(*setting) for setting in settings))
        yield scratch


def _written(name: str, value: str) -> str:
    section, _, rest = name.partition(".")
    middle, _, key = rest.rpartition(".")
    middle, value = (re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", r"\n") for text in (middle, value))
    heading = f'{section} "{middle}"' if middle else section
    return f'[{heading}]\n{key} = "{value}"\n'


def _access(repo: Repo) -> list[tuple[str, str]]:
    rows = os.fsdecode(git.run(repo, "config", "-z", "--get-regexp", _ACCESS, ok=(0, 1))).split("\0")
    return [(name, value if given else "true") for name, given, value in (row.partition("\n") for row in rows if row)]
