"""GitHub's review comments, as `gh api` prints them, and what to say when it has printed something else."""

import io
import os
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from memfiles.errors import InvalidFileError
from memfiles.hosts.payloads import Payload, text
from memfiles.learn.pull_requests import json_stream
from memfiles.repo import files
from memfiles.repo.text import decode_leniently
from memfiles.store.drafts import shortened

COMMAND = "gh api --paginate repos/OWNER/REPO/pulls/comments"

_HEAD_BYTES = 4096
_REPLY = re.compile(r'\A\s*(?:\[|\{\s*"message":\s*")|"(?:diff_hunk|node_id|documentation_url|author_association)":')
_MESSAGE_CHARACTERS = 120
_MOST_LINES = 6
_LINE_CHARACTERS = 500
# Some bots have an ordinary account.
_BOT = re.compile(r"(?i)\[bot\]$|[-_](?:ro)?bot$|^copilot$")
_PULL_REQUEST = re.compile(r"/pulls?/(\d+)")
_FIX_BY_ERROR = {
    "rate limit": "wait, and run it again",
    "credentials": "run `gh auth login`",
    "authentication": "run `gh auth login`",
}


class Comment(NamedTuple):
    """A review comment. `lines` are the added lines that it is on, and `thread` is the id of its thread's first."""

    id: str
    thread: str
    pull_request: str
    login: str
    is_bot: bool
    association: str
    time: str
    body: str
    path: str
    lines: list[str]


def is_from_github(path: str) -> bool:
    """Whether a file that is no transcript starts as what `gh api` prints does."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    head = files.read(path, _HEAD_BYTES) or b""
    return bool(_REPLY.search(decode_leniently(head)))


def read(stream: io.BufferedReader, name: str) -> Iterator[Comment]:
    """Yield the comments up to the first thing that is none, and then raise InvalidFileError."""
    if not stream.peek(1):
        raise InvalidFileError(name, 0, f"this is empty; see that `{COMMAND}` works by itself")
    try:
        for row in json_stream.objects(stream, name):
            if "diff_hunk" not in row:
                break
            yield _comment(row)
        else:
            return
    except InvalidFileError as error:
        raise InvalidFileError(name, 0, f"{error.problem}; run `{COMMAND}` again") from None
    raise InvalidFileError(name, 0, _problem(row))


def _is_error(row: Payload) -> bool:
    return isinstance(row.get("message"), str) and row.keys() <= {"message", "documentation_url", "status", "errors"}


def _problem(row: Payload) -> str:
    if not _is_error(row):
        return f"these are not review comments, which have a `diff_hunk`; use `{COMMAND}`"
    message = text(row, "message")
    fixes = [fix for words, fix in _FIX_BY_ERROR.items() if words in message.lower()]
    fix = fixes[0] if fixes else "check OWNER/REPO, and that `gh auth status` shows an account that may read it"
    return f'GitHub answered "{shortened(message, _MESSAGE_CHARACTERS)}"; {fix}'


def _comment(row: Payload) -> Comment:
    login = text(row, "user", "login")
    url = text(row, "pull_request_url") or text(row, "html_url")
    number = _PULL_REQUEST.search(url)
    id = str(row.get("id") or f"{login} {text(row, 'created_at')} {text(row, 'body')}")
    return Comment(
        id=id,
        thread=str(row.get("in_reply_to_id") or id),
        pull_request=sys.intern(number[1] if number else ""),
        login=sys.intern(login.lower()),
        is_bot=text(row, "user", "type") == "Bot" or bool(_BOT.search(login)),
        association=text(row, "author_association"),
        time=text(row, "created_at"),
        body=text(row, "body"),
        path=text(row, "path"),
        lines=_commented_lines(row),
    )


def _commented_lines(row: Payload) -> list[str]:
    """Return the added lines among those that a comment is on. GitHub cuts the hunk off after the last of them."""
    first = row.get("original_start_line")
    last = row.get("original_line")
    count = last - first + 1 if isinstance(first, int) and isinstance(last, int) else 1
    if row.get("side") == "LEFT" or not 0 < count <= _MOST_LINES:
        return []
    ending = text(row, "diff_hunk").rstrip("\n").rsplit("\n", 2 * _MOST_LINES)
    new_side = [line for line in ending if not line.startswith(("-", "\\"))]
    return [line[1:_LINE_CHARACTERS].strip() for line in new_side[-count:] if line.startswith("+")]
