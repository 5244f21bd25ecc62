"""The symbols and paths that a note's text takes to exist, and looking for them in the code and its history.

A symbol is an identifier in backticks. A path has a slash, or is a file name in backticks. Prose, changelogs, lock
files, logs, files over 1 MB and memory stores are not code.

Talk of the past is skipped, by English wording: a correction's Tried and Wrong because, X in "replaced X with Y" or "Y
instead of X", a sentence with such words as "removed" or "no longer", and what follows "never" or "not".
"""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from memfiles.checks.code_history import CodeFiles, CodeHistory
from memfiles.notes import markdown
from memfiles.repo import git
from memfiles.repo.git import FileChange
from memfiles.repo.location import STORE, Repo
from memfiles.store.repo_files import is_plain

# These tell of a mistake or of an imported record's evidence, which needn't be in the code.
_PAST_SECTIONS = ("tried", "wrong because", "record", "history", "alternatives", "considered options")
_STARTS_PARAGRAPH = re.compile(r"\s*(?:[-*+>|#]|\d+[.)]\s|$)")

_SPAN = re.compile(r"`([^`\n]{1,200})`")
_SYMBOL = re.compile(r"[@$.]?([A-Za-z_]\w*(?:(?:\.|::|#|->)[A-Za-z_]\w*)*)!?(?:\(.*\)|<.*>)?", re.ASCII)
_PATH = re.compile(r"(?<![\w./@~$*{}<>:\\\[\]-])(?:\./)?([\w.][\w.@+\[\]/-]{2,300}+)(?![*{<$\\])")
_FILE_NAME = re.compile(r"[\w.-]+\.(?:[a-z]{1,4}|jsonl|swift|proto|scala)")
_GLOB_END = re.compile(r"(?<=/)\*[^\s`]*")
_SHORTEST_SYMBOL = 4

_SENTENCE = re.compile(r".+?(?:[.!?;](?=\s)|$)", re.DOTALL)
# "Replaced X with Y" and "Y instead of X" are true without X, and not without Y.
_FORMER = re.compile(
    r"\b(?:replac|renam|mov|migrat|switch|swap)(?:e|ed|ing|ped)?\b(?! (?:with|by|to|into|from)\b)"
    r".{0,300}?\b(?:with|by|to|into)\b"
    r"|\b(?:instead of|rather than|in favou?r of|replaces|supersedes|formerly|previously|unlike)\b.*",
    re.IGNORECASE | re.DOTALL,
)
_HISTORY = re.compile(
    r"\b(?:(?:remov|delet|dropp|deprecat|retir|replac|renam|mov|migrat|supersed|extract|port|inlin|merg)ed"
    r"|remove|delete|removal|no longer|used to|any ?more|legacy|obsolete|old"
    r"|former|gone|was|were|split (?:from|out))\b",
    re.IGNORECASE,
)
# Not built on `words.NEGATIONS`: that module loads Whoosh, which a push would pay for, and it has no "stop" or "ban".
_FORBIDDEN = re.compile(r"\b(?:never|not|no|nor|avoid|stop|ban|banned|forbidden|over|\w+n['’]t)\b.*", re.I | re.DOTALL)

# What talks about code, or is made from it: prose, lock files, logs, bundles, and the stores of other tools.
_NOT_CODE = re.compile(
    r"\.(?:md|mdx|mdc|markdown|rst|txt|adoc|org|lock|lockb|sum|jsonl|ndjson|log|csv|tsv|svg|map|snap|patch|diff|po"
    r"|min\.js|min\.css|png|jpe?g|gif|webp|ico|pdf|woff2?|ttf|zip|gz)$"
    r"|(?:^|/)(?:change(?:s|log)|history|news|readme|license|\.\w+rules|[\w-]*(?:-lock|shrinkwrap)\.\w+)$"
    r"|(?:^|/)(?:\.memory|\.mulch|\.beads|\.seeds|\.mnemos|\.changeset|\.cursor|\.windsurf|node_modules)/",
    re.IGNORECASE,
)
# A table for `bytes.translate` that blanks all but ASCII letters, digits and underscores.
_WORDS_ONLY = re.sub(rb"\W", b" ", bytes(range(256)))
_COMPOUND = re.compile(r"_|[a-z\d][A-Z]|[A-Z]{2}[a-z]")
_COMMENT = re.compile(rb"^\s*(?:\*|--|;|<!--|#(?!define|\[))|(?:^|\s)(?://|/\*|# )")
_DEFINES = re.compile(
    rb"\b(?:def|class|function|func|fn|fun|struct|enum|trait|interface|type|export const|define)\s+(?:\([^)]*\)\s*)?$"
)
# Up to this many commits are each compared with HEAD. For more, one pass over the history reads less.
_FEW_COMMITS = 16
_MOST_FILES = 20
_LONGEST_LINE = 500
# As for git, a file with a NUL among this many bytes is binary.
_SNIFFED_BYTES = 8000


class Mention(NamedTuple):
    """A path or a symbol in a note. `forbidden` is for what the note warns against, which may well be absent."""

    name: str
    is_path: bool
    line: int
    column: int
    forbidden: bool


class _Paragraph(NamedTuple):
    """Lines that a sentence may be wrapped over, or one line of code."""

    first_line: int
    lines: list[str]
    is_code: bool


def find_mentions(text: str) -> list[Mention]:
    """Return the mentions in a note's whole file, less those that speak of the past. `text` has LF line ends."""
    found: list[Mention] = []
    for paragraph in _paragraphs(text.split("\n")):
        found += _mentions_in(paragraph)
    return found


def named_paths(text: str) -> list[str]:
    """Return the files and folders that a note's text names, in whatever tense. A glob counts as its folder."""
    text = _GLOB_END.sub("", text.partition("\n## Record\n")[0])
    names = [name for name, is_path, _ in _names(text, is_code=False) if is_path]
    return list(dict.fromkeys(names))


def absent_symbols(code: CodeFiles, symbols: Collection[str]) -> set[str]:
    """Return the symbols that appear nowhere in the code, not even in a comment or a file's name."""
    if not symbols:
        return set()
    left = {symbol.encode() for symbol in symbols}
    sources = _source_files(code)
    left.difference_update(_words(" ".join(sources).encode(errors="replace")))
    for data in code.contents(sources):
        left.difference_update(_words(data))
        if not left:
            break
    return {symbol.decode() for symbol in left}


def paths_in_use(code: CodeFiles, paths: Collection[str]) -> set[str]:
    """Return the paths that the code spells out, other than in comments: files that it reads or writes as it runs."""
    if not paths:
        return set()
    unused = {path.encode(errors="replace"): path for path in paths}
    for data in code.contents(_source_files(code)):
        for path in [path for path in unused if path in data]:
            if any(not _COMMENT.search(start) for start in _line_starts(data, path)):
                del unused[path]
    return set(paths) - set(unused.values())


def files_with_symbols(history: CodeHistory, asked: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Return, for each commit and absent symbol, the file that had the symbol then, or the empty text."""

    def search(missing: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
        changes = _changes_since(history, {commit for commit, _ in missing})
        holders = _blobs_with_symbols(history.repo, changes, {symbol for _, symbol in missing})
        places = []
        for commit, symbol in missing:
            places += [(commit, file) for file in holders[symbol]]
        blob_at = git.objects_at(history.repo, places)
        found = {}
        for commit, symbol in missing:
            found[commit, symbol] = ""
            for file, blobs in holders[symbol].items():
                if blob_at.get((commit, file)) in blobs:
                    found[commit, symbol] = file
                    break
        return found

    keys = {(commit, symbol): f"{commit} {symbol}" for commit, symbol in asked}
    # One pass over the history serves any number of them.
    return history.cache.memo("symbol_files", keys, search, batch=len(keys) + 1)


def _paragraphs(lines: list[str]) -> list[_Paragraph]:
    """Return the paragraphs of a note's body, less the sections about the past."""
    start = markdown.front_matter_end(lines)
    body = lines[start:]
    paragraphs: list[_Paragraph] = []
    skipping = False
    can_continue = False
    for at, is_code in enumerate(markdown.fenced(body)):
        line = body[at]
        heading = None if is_code else markdown.heading(line)
        label = None if is_code else markdown.label(line)
        skipping = _is_in_past_section(heading, label, skipping)
        if skipping:
            can_continue = False
            continue
        if can_continue and not (is_code or label or _STARTS_PARAGRAPH.match(line)):
            paragraphs[-1].lines.append(line)
        else:
            paragraphs.append(_Paragraph(start + at + 1, [line], is_code))
        can_continue = bool(line.strip()) and not (is_code or heading)
    return paragraphs


def _is_in_past_section(heading: tuple[int, str] | None, label: tuple[str, str] | None, was_in_one: bool) -> bool:
    """Whether a line with this heading or label is in a section about the past. A subheading doesn't end one."""
    if heading:
        level, title = heading
        name = markdown.section_name(title)
        if level <= 2 or not was_in_one or name in markdown.SECTIONS:
            return name in _PAST_SECTIONS
    if label:
        name, _ = label
        return name in _PAST_SECTIONS
    return was_in_one


def _mentions_in(paragraph: _Paragraph) -> Iterator[Mention]:
    text = "\n".join(paragraph.lines)
    names = list(_names(text, paragraph.is_code))
    past: set[int] = set()
    forbidden: set[int] = set()
    if names and not paragraph.is_code:
        past, forbidden = _past_and_forbidden(text)
    for name, is_path, offset in names:
        if offset not in past:
            line = paragraph.first_line + text.count("\n", 0, offset)
            column = offset - text.rfind("\n", 0, offset) - 1
            yield Mention(name, is_path, line, column, offset in forbidden)


def _names(text: str, is_code: bool) -> Iterator[tuple[str, bool, int]]:
    """Yield each name, whether it is a path, and its offset. A word in prose is a name only if it has a slash."""
    if "/" in text:
        for match in _PATH.finditer(text):
            path = match[1].rstrip("./]")
            if "/" in match[1] and _could_be_in_code(path):
                yield path, True, match.start(1)
    if is_code:
        return
    for span in _SPAN.finditer(text):
        if _FILE_NAME.fullmatch(span[1]):
            yield span[1], True, span.start(1)
        symbol = _SYMBOL.fullmatch(span[1])
        if not symbol:
            continue
        for part in re.findall(r"\w+", symbol[1]):
            if len(part) >= _SHORTEST_SYMBOL:
                yield part, False, span.start(1)


def _could_be_in_code(path: str) -> bool:
    """Whether a path leads straight down from the root, and not into the store."""
    return not path.startswith(STORE) and is_plain(path)


def _past_and_forbidden(text: str) -> tuple[set[int], set[int]]:
    """Return the offsets in a paragraph that speak of the past, and those that forbid."""
    # A word inside a name says nothing, and a dot there ends no sentence.
    prose = _SPAN.sub(_blanked, text).replace("\n", " ")
    prose = _PATH.sub(_blanked_if_path, prose)
    past: set[int] = set()
    forbidden: set[int] = set()
    for sentence in _SENTENCE.finditer(prose):
        start, end = sentence.span()
        for former in _FORMER.finditer(prose, start, end):
            past.update(range(former.start(), former.end()))
        if _HISTORY.search(_FORMER.sub(" ", sentence[0])):
            past.update(range(start, end))
        warning = _FORBIDDEN.search(prose, start, end)
        if warning:
            forbidden.update(range(warning.start(), warning.end()))
    return past, forbidden


def _blanked(match: re.Match[str]) -> str:
    return "_" * len(match[0])


def _blanked_if_path(match: re.Match[str]) -> str:
    word = match[0]
    return _blanked(match) if "/" in word and not word.endswith(".") else word


def _is_source(file: str) -> bool:
    return file.endswith("CMakeLists.txt") or not _NOT_CODE.search(file)


def _source_files(code: CodeFiles) -> list[str]:
    return [file for file in code.blobs if _is_source(file)]


def _changes_since(history: CodeHistory, commits: Collection[str]) -> Iterator[FileChange]:
    """Yield the changes since any of these commits. Whatever file had a symbol that is absent is among them."""
    if len(commits) > _FEW_COMMITS:
        for change_set in history.change_sets:
            yield from change_set.changes
        return
    yield from git.changes_since_each(history.repo, commits, history.code.head)
    for changes in history.code.uncommitted:
        yield from changes


def _blobs_with_symbols(repo: Repo, changes: Iterable[FileChange], symbols: set[str]) -> dict[str, dict[str, set[str]]]:
    """Return, by symbol and file, the blobs on the old side of these changes that have the symbol."""
    files_by_blob: dict[str, list[str]] = {}
    for file, blob in dict.fromkeys((change.old, change.old_blob) for change in changes):
        if file and _is_source(file):
            files_by_blob.setdefault(blob, []).append(file)
    wanted = {symbol.encode() for symbol in symbols}
    found: dict[str, dict[str, set[str]]] = {symbol: {} for symbol in symbols}
    for blob, data in git.read_small_blobs(repo, list(files_by_blob)):
        for symbol in wanted.intersection(_words(data)):
            if not _has_symbol(data, symbol):
                continue
            files = found[symbol.decode()]
            for file in files_by_blob[blob]:
                if file in files or len(files) < _MOST_FILES:
                    files.setdefault(file, set()).add(blob)
    return found


def _has_symbol(data: bytes, symbol: bytes) -> bool:
    """Whether a symbol stands outside a comment. A plain word could be anyone's, so it counts only where defined."""
    is_compound = _COMPOUND.search(symbol.decode())
    for start in _line_starts(data, symbol):
        if _COMMENT.search(start) or start.endswith(b"`"):
            continue
        if is_compound or _DEFINES.search(start):
            return True
    return False


def _line_starts(data: bytes, name: bytes) -> Iterator[bytes]:
    """Yield what stands before each whole occurrence of a name, on its line."""
    escaped = re.escape(name)
    for match in re.finditer(rb"%b(?<!\w%b)\b" % (escaped, escaped), data):
        before = data[max(match.start() - _LONGEST_LINE, 0) : match.start()]
        yield before.rpartition(b"\n")[2]


def _words(data: bytes) -> list[bytes]:
    if b"\0" in data[:_SNIFFED_BYTES]:
        return []
    return data.translate(_WORDS_ONLY).split()
