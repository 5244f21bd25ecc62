"""The data that the page's scripts draw."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from memfiles.checks.context import CheckContext
from memfiles.checks.run import findings_about_memory
from memfiles.checks.staleness import all_verdicts
from memfiles.errors import InvalidFileError
from memfiles.notes.gate import scan
from memfiles.push import markers
from memfiles.push.committed import belongs
from memfiles.push.live import PushContext, live_block
from memfiles.push.tokens import estimate
from memfiles.repo import git, patterns
from memfiles.repo.location import STORE, Repo
from memfiles.repo.text import decode
from memfiles.store.revisions import Branch, start_reading_branch
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store
from memfiles.ui.site.history import Past

# The repo's folders, and which of them a note is about.


class Folders:
    """`sizes` counts the tracked files directly in each folder. The root is the empty name."""

    def __init__(self, repo: Repo) -> None:
        self._files = {file for file in git.tracked_files(repo) if not file.startswith(f"{STORE}/")}
        self.sizes = Counter(posixpath.dirname(file) for file in sorted(self._files))
        self._known = {folder[:at] for folder in self.sizes for at, char in enumerate(f"{folder}/") if char == "/"}

    def of(self, paths: Iterable[str]) -> list[str]:
        """The deepest folder that holds all that each pattern covers."""
        return sorted({self._holding(option) for path in paths for option in patterns.alternatives(path)})

    def _holding(self, pattern: str) -> str:
        if not patterns.is_literal(pattern):
            return patterns.fixed_start(pattern)
        # Of a path that git doesn't know, only the name can say whether it is a file's.
        named = "." in posixpath.basename(pattern) or pattern.endswith("file")
        is_file = pattern in self._files or (named and pattern not in self._known)
        return posixpath.dirname(pattern) if is_file else pattern


# What agents are told, and what needs attention.


def committed(subject: CheckContext) -> dict[str, Any] | None:
    """The block as its file has it, which is what agents read even when it is out of date."""
    snapshot = subject.snapshot
    for file in snapshot.config.files:
        try:
            text = markers.extract(decode(subject.read(file) or b"", file), file)
        except InvalidFileError:  # The findings say why.
            continue
        if text is not None:
            withheld = any(threat.fingerprint not in snapshot.config.allow for threat in scan.scan(text))
            waiting = (entry for entry in snapshot.entries if belongs(entry))
            return {
                "file": file,
                "text": None if withheld else scan.defuse(text),
                "tokens": estimate(f"{markers.BEGIN}\n{text}{markers.END}\n"),
                "omitted": sum(f"[{snapshot.short_id(entry)}]" not in text for entry in waiting),
            }
    return None


def live(store: Store, snapshot: Snapshot, published: bool, warn: Callable[[str], None]) -> dict[str, Any]:
    """A published page has the block of a fresh clone, which tells nothing of the work on this branch."""
    branch = Branch() if published else start_reading_branch(store)()
    context = PushContext(branch=branch, staleness=partial(all_verdicts, store, snapshot))
    block = live_block(snapshot, context, snapshot.config.budget, warn)
    return {"text": block.text, "tokens": block.tokens, "omitted": block.omitted}


def findings(subject: CheckContext) -> list[dict[str, Any]]:
    """Those of `check`, but for the guards', which are about uncommitted code and not about the memory."""
    found = findings_about_memory(subject)
    return [
        {
            "code": finding.code,
            "severity": finding.severity,
            "file": scan.redact(finding.file),
            "message": finding.message,
            "id": finding.id
            if (entry := subject.snapshot.named(finding.id or "")) and entry in subject.notes
            else None,
        }
        for finding in found
    ]


# A note's Markdown as HTML that can run nothing and load nothing.


_WIKILINK = re.compile(r"\[\[(\w[\w./: -]{0,200})(?:#[^\[\]\n|]{0,200})?(?:\|([^\[\]\n]{0,200}))?\]\]")
_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)


class Renderer:
    """`resolve` gives the id and the title of the note that a reference or a path names, if the site has it."""

    def __init__(self, resolve: Callable[[str], tuple[str, str] | None]) -> None:
        self._resolve = resolve
        self._markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        self._markdown.inline.ruler.before("link", "wikilink", self._wikilink)

    def html(self, body: str, file: str) -> str:
        tokens = self._markdown.parse(body)
        for token in tokens:
            # The page's policy allows no style attribute.
            if align := token.attrs.pop("style", None):
                token.attrs["class"] = str(align).removeprefix("text-align:")
            if token.children:
                token.children = [safe for child in token.children for safe in self._disarmed(child, file)]
        html: str = self._markdown.renderer.render(tokens, self._markdown.options, {})
        return html

    def _disarmed(self, token: Token, file: str) -> list[Token]:
        if token.type == "image":
            return [Token("text", "", 0, content=f"[image: {token.content or token.attrs['src']}]")]
        if token.type == "link_open" and token.markup != "[[":
            target = str(token.attrs.pop("href"))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(file), unquote(target.partition("#")[0])))
            if _OUTSIDE.match(target):
                token.attrs |= {"href": target, "rel": "noopener noreferrer", "target": "_blank"}
            elif found := self._resolve(path):
                token.attrs["href"] = _route(found[0])
        return [token]

    def _wikilink(self, state: StateInline, silent: bool) -> bool:
        match = _WIKILINK.match(state.src, state.pos, state.posMax)
        # Markdown looks ahead in silence for the end of a link's text, and links don't nest.
        if not match or silent or state.linkLevel:
            return False
        found = self._resolve(match[1].strip())
        opening = state.push("link_open", "a", 1)
        opening.markup = "[["
        opening.attrs = {"href": _route(found[0])} if found else {"class": "dangling", "title": "No such note"}
        state.push("text", "", 0).content = match[2] or (found[1].replace("`", "") if found else match[1])
        state.push("link_close", "a", -1)
        state.pos = match.end()
        return True


def _route(note: str) -> str:
    return f"#/notes/{quote(note, safe='')}"


def content(
    store: Store,
    snapshot: Snapshot,
    checked: CheckContext,
    past: Past,
    *,
    published: bool,
    warn: Callable[[str], None],
    progress: Callable[[str, int, int], None],
) -> dict[str, Any]:
    """`snapshot` has the notes to show, and `checked` those of them that are not a pack's."""
    folders = Folders(store.repo)
    return {
        "name": os.path.basename(store.repo.root),
        "now": snapshot.now,
        "published": published,
        "budget": snapshot.config.budget,
        "committed": committed(checked),
        "live": live(store, snapshot, published, warn),
        "findings": findings(checked),
        "folders": list(folders.sizes.items()),
        "notes": _notes(snapshot, folders, past, progress),
        "unshown": past.spans.get("", []),
        "cut": past.cut,
    }


def _notes(
    snapshot: Snapshot, folders: Folders, past: Past, progress: Callable[[str, int, int], None]
) -> list[dict[str, Any]]:
    notes = dict(zip(snapshot.entries, snapshot.notes(snapshot.entries), strict=True))

    def resolve(reference: str) -> tuple[str, str] | None:
        entry = snapshot.named(reference)
        return (notes[entry].id, notes[entry].title) if entry and entry in notes else None

    def whole_id(reference: str) -> str:
        return (resolve(reference) or (reference,))[0]

    renderer, found = Renderer(resolve), []
    for done, (entry, note) in enumerate(notes.items(), 1):
        fields = vars(note) | {
            "body": renderer.html(note.body, note.file),
            "file": None if entry.in_pack else note.file,
            "short": snapshot.short_id(entry),
            "links": [(kind, whole_id(target)) for kind, targets in note.links.items() for target in targets],
            "superseded_by": note.superseded_by and whole_id(note.superseded_by),
            "folders": folders.of(entry.paths),
            "committed": past.spans.get(note.id),
        }
        found.append({name: value for name, value in fields.items() if value or isinstance(value, float)})
        progress("Rendering", done, len(notes))
    return found
