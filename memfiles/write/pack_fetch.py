"""Getting the notes of one commit from a URL, and nothing else of that repo."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from memfiles.errors import MemfilesError
from memfiles.notes.config import CONFIG_FILE, read_config
from memfiles.notes.gate import scan
from memfiles.notes.layout import is_note_file, kind_of
from memfiles.repo import files, git, state
from memfiles.repo.location import STORE, Repo
from memfiles.store import packs, trees

# What git knows in the user's repo about reaching servers, which a scratch repo would not.
_ACCESS_SETTINGS = r"^(credential|http|url|protocol|ssh)\.|^core\.(sshcommand|askpass|gitproxy)$"
# Git refuses any other scheme, unless the user has allowed its remote helper by name.
_SAFE_SCHEMES = ("http", "https", "ssh", "git", "git+ssh", "ssh+git", "file")
# Another repo's sessions and weeks say nothing about this one.
_KINDS_LEFT_OUT = ("session", "reflection")
_MOST_BYTES = 500 * 1024 * 1024
_NOTES_AT_ONCE = 500
_ABANDONED_SECONDS = 24 * 3600
_CAUSE_CHARACTERS = 300


def main_worktree(repo: Repo) -> str:
    """Return where a pack's relative path starts, so that it means the same in every work tree."""
    parent, name = os.path.split(repo.common_dir)
    return parent if name == ".git" else repo.root


def absolute_url(repo: Repo, url: str) -> str:
    """Return a URL as it is, and a path made absolute."""
    if re.match(r"[^/]*:", url) and not os.path.isabs(url):
        return url
    return os.path.realpath(os.path.join(main_worktree(repo), os.path.expanduser(url)))


def latest_commit(repo: Repo, url: str) -> str:
    """Return the commit at the tip of a pack's default branch."""
    with _explaining_failure(repo, url):
        commit = git.remote_head(repo, absolute_url(repo, url))
    if not commit:
        raise MemfilesError(f"{url} has no commit on its default branch; push one, or set its HEAD", code="fetch")
    return commit


def fetch(repo: Repo, url: str, commit: str) -> None:
    """Keep a commit's notes on this machine. Nothing is checked out, so no hook, filter or submodule runs."""
    with _scratch_repo(repo, url, commit) as scratch:
        _fetch_commit(scratch, url, commit)
        tree = trees.committed_tree(scratch, commit)
        if not any(file.startswith(f"{STORE}/") for file in tree):
            raise MemfilesError(
                f"{url} has no {STORE}/ in commit {git.abbreviated(commit)}; run `memfiles init` there and push"
            )
        notes = _wanted_notes(tree)
        config = {file: blob for file, blob in tree.items() if file == CONFIG_FILE}
        with _explaining_failure(scratch, url):
            git.fetch_blobs(scratch, f"{commit}:{STORE}", {blob.name for blob in (notes | config).values()})
        config_data, _ = trees.read_settings(scratch, config)
        _check_format(url, config_data)
        packs.keep(commit, _read_notes(scratch, url, notes))


def _fetch_commit(scratch: Repo, url: str, commit: str) -> None:
    with _explaining_failure(scratch, url):
        found = git.fetch_commit(scratch, commit)
    if not found:
        raise MemfilesError(
            f"{url} has no commit {git.abbreviated(commit)}, so its history may have been rewritten; "
            "run `memfiles pack update` to pin its latest",
            code="not_found",
        )


def _wanted_notes(tree: Mapping[str, trees.Blob]) -> dict[str, trees.Blob]:
    """Return the notes that a pack shares, by their place in its store."""
    notes = {}
    for file, blob in tree.items():
        place = file.removeprefix(f"{STORE}/")
        if is_note_file(file) and kind_of(place) not in _KINDS_LEFT_OUT:
            notes[place] = blob
    return notes


def _read_notes(scratch: Repo, url: str, notes: Mapping[str, trees.Blob]) -> dict[str, bytes | str]:
    places = list(notes)
    texts: dict[str, bytes | str] = {}
    for start in range(0, len(places), _NOTES_AT_ONCE):
        batch = places[start : start + _NOTES_AT_ONCE]
        contents = trees.read_blobs(scratch, [notes[place] for place in batch])
        texts.update(zip(batch, contents, strict=True))
        if sum(map(len, texts.values())) > _MOST_BYTES:
            raise MemfilesError(f"{url} has over 500 MB of notes; split the pack", code="too_large")
    return texts


def _check_format(url: str, config: bytes | None) -> None:
    """Refuse a pack of a newer format. Nothing else in its config counts: not `allow`, and not its own packs."""
    try:
        read_config(config or b"")
    except MemfilesError as error:
        if error.code == "format":
            raise MemfilesError(f"{url}: {error}", code="format") from None


@contextmanager
def _explaining_failure(repo: Repo, url: str) -> Iterator[None]:
    """Turn git's failure to reach a URL into a message with a fix."""
    try:
        yield
    except git.GitError as error:
        cause = scan.defuse(scan.redact(error.cause))[:_CAUSE_CHARACTERS]
        cause = re.sub(r"^(?:fatal|error): |[:.]$", "", cause)
        raise MemfilesError(f"cannot fetch {url} ({cause}); {_advice(repo, url)}", code="fetch") from None


def _advice(repo: Repo, url: str) -> str:
    scheme = re.match(r"([\w+.-]+)(?:::|://)", url)
    if scheme and scheme[1] not in _SAFE_SCHEMES:
        setting = f"protocol.{scheme[1]}.allow"
        if git.config_value(repo, setting) != "always":
            return f"if you trust it, set {setting} to always with `git config`"
    return "check the URL, the network and your access"


@contextmanager
def _scratch_repo(repo: Repo, url: str, commit: str) -> Iterator[Repo]:
    """Yield an empty repo that has `url` as its origin, and reaches servers as the user's repo does."""
    parent = os.path.join(os.path.dirname(state.packs_dir()), "fetching")
    os.makedirs(parent, exist_ok=True)
    for leftover in list(os.scandir(parent)):
        if os.path.isdir(leftover) and time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(leftover, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        scratch = git.create(folder, commit)
        inherited = set(_access_settings(scratch))
        settings = [setting for setting in _access_settings(repo) if setting not in inherited]
        settings.append(("remote.origin.url", absolute_url(repo, url)))
        # In a file, since a token on a command line can be read by every user of the machine.
        text = "".join(_config_entry(name, value) for name, value in settings)
        files.append(os.path.join(scratch.git_dir, "config"), text)
        yield scratch


def _access_settings(repo: Repo) -> list[tuple[str, str]]:
    settings = git.config_matching(repo, _ACCESS_SETTINGS)
    return [(name, "true" if value is None else value) for name, value in settings]


def _config_entry(name: str, value: str) -> str:
    """Return one setting as git's config file has it."""
    section, _, rest = name.partition(".")
    subsection, _, key = rest.rpartition(".")
    heading = f"{section} {_quoted(subsection)}" if subsection else section
    return f"[{heading}]\n{key} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", r"\n")
    return f'"{escaped}"'
