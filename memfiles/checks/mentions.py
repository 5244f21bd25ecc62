"""The symbols and paths that a note's text takes to exist."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from memfiles.checks.code_history import Code, Past
from memfiles.notes import markdown
from memfiles.repo import git
from memfiles.repo.git import FileChange
from memfiles.repo.location import STORE

# These tell of a mistake or of an imported record's evidence, which needn't be in the code.
_PAST_SECTIONS = ("tried", "wrong because", "record", "history", "alternatives", "considered options")
_ITEM = re.compile(r"\s*(?:[-*+>|#]|\d+[.)]\s|$)")

_SPAN = re.compile(r"`([^`\n]{1,200})`")
_SYMBOL = re.compile(r"[@$.]?([A-Za-z_]\w*(?:(?:\.|::|#|->)[A-Za-z_]\w*)*)!?(?:\(.*\)|<.*>)?", re.ASCII)
_PATH = re.compile(r"(?<![\w./@~$*{}<>:\\\[\]-])(?:\./)?([\w.][\w.@+\[\]/-]{2,300}+)(?![*{<$\\])")
_FILE_NAME = re.compile(r"[\w.-]+\.(?:[a-z]{1,4}|jsonl|swift|proto|scala)")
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
_FORBIDDEN = re.compile(r"\b(?:never|not|no|nor|avoid|stop|ban|banned|forbidden|over|\w+n['’]t)\b.*", re.I | re.DOTALL)


class Mention(NamedTuple):
    """`forbidden` is for what the note warns against, which may well be absent."""

    name: str
    is_path: bool
    line: int
    column: int
    forbidden: bool


def mentions(text: str) -> list[Mention]:
    """In a note's whole file, with LF line ends."""
    found = []
    for first, paragraph, fenced in _paragraphs(text.split("\n")):
        named = list(_names(paragraph, fenced))
        past, forbidden = _excused(paragraph) if named and not fenced else (set(), set())
        for name, is_path, at in named:
            if at not in past:
                line, column = first + paragraph.count("\n", 0, at), at - paragraph.rfind("\n", 0, at) - 1
                found.append(Mention(name, is_path, line, column, at in forbidden))
    return found


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, str, bool]]:
    """Each one's first line, its text, and whether it is code. A sentence may be wrapped over several lines."""
    start = markdown.front_matter_end(lines)
    held: list[tuple[int, list[str], bool]] = []
    skipping, joins = False, False
    for number, (line, fenced) in enumerate(zip(lines[start:], markdown.fenced(lines[start:]), strict=True), start + 1):
        heading, label = (None, None) if fenced else (markdown.heading(line), markdown.label(line))
        if heading and (heading[0] <= 2 or not skipping or markdown.section_name(heading[1]) in markdown.SECTIONS):
            skipping = markdown.section_name(heading[1]) in _PAST_SECTIONS
        elif label:
            skipping = label[0] in _PAST_SECTIONS
        if not skipping and joins and not (fenced or label or _ITEM.match(line)):
            held[-1][1].append(line)
        elif not skipping:
            held.append((number, [line], fenced))
        joins = bool(line.strip()) and not (skipping or fenced or heading)
    return ((number, "\n".join(text), fenced) for number, text, fenced in held)


def _names(text: str, fenced: bool) -> Iterator[tuple[str, bool, int]]:
    """A word in prose is never a symbol, and is a path only if it has a slash."""
    for match in _PATH.finditer(text) if "/" in text else ():
        path = match[1].rstrip("./]")
        if "/" in match[1] and path and not path.startswith(STORE) and not {"", ".", ".."} & set(path.split("/")):
            yield path, True, match.start(1)
    for span in () if fenced else _SPAN.finditer(text):
        if _FILE_NAME.fullmatch(span[1]):
            yield span[1], True, span.start(1)
        if symbol := _SYMBOL.fullmatch(span[1]):
            parts = re.findall(r"\w+", symbol[1])
            yield from ((part, False, span.start(1)) for part in parts if len(part) >= _SHORTEST_SYMBOL)


def _excused(text: str) -> tuple[set[int], set[int]]:
    """The places that speak of the past, and those that forbid."""
    prose = _SPAN.sub(lambda span: "_" * len(span[0]), text).replace("\n", " ")
    prose = _PATH.sub(lambda word: "_" * len(word[0]) if "/" in word[0] and word[0][-1] != "." else word[0], prose)
    past: set[int] = set()
    forbidden: set[int] = set()
    for sentence in _SENTENCE.finditer(prose):
        for former in _FORMER.finditer(prose, *sentence.span()):
            past.update(range(*former.span()))
        if _HISTORY.search(_FORMER.sub(" ", sentence[0])):
            past.update(range(*sentence.span()))
        if warning := _FORBIDDEN.search(prose, *sentence.span()):
            forbidden.update(range(*warning.span()))
    return past, forbidden


# Which symbols the code has, and which it had at a commit.


# What talks about code, or is made from it: prose, lock files, logs, bundles, and the stores of other tools.
_NOT_CODE = re.compile(
    r"\.(?:md|mdx|mdc|markdown|rst|txt|adoc|org|lock|lockb|sum|jsonl|ndjson|log|csv|tsv|svg|map|snap|patch|diff|po"
    r"|min\.js|min\.css|png|jpe?g|gif|webp|ico|pdf|woff2?|ttf|zip|gz)$"
    r"|(?:^|/)(?:change(?:s|log)|history|news|readme|license|\.\w+rules|[\w-]*(?:-lock|shrinkwrap)\.\w+)$"
    r"|(?:^|/)(?:\.memory|\.mulch|\.beads|\.seeds|\.mnemos|\.changeset|\.cursor|\.windsurf|node_modules)/",
    re.IGNORECASE,
)
_WORDS_ONLY = bytes(byte if byte < 128 and (chr(byte).isalnum() or byte == ord("_")) else 32 for byte in range(256))
_COMPOUND = re.compile(r"_|[a-z\d][A-Z]|[A-Z]{2}[a-z]")
_COMMENT = re.compile(rb"^\s*(?:\*|--|;|<!--|#(?!define|\[))|(?:^|\s)(?://|/\*|# )")
_DEFINES = re.compile(
    rb"\b(?:def|class|function|func|fn|fun|struct|enum|trait|interface|type|export const|define)\s+(?:\([^)]*\)\s*)?$"
)
# Up to this many commits are each compared with HEAD. For more, one pass over the history reads less.
_FEW_COMMITS = 16
_MOST_FILES = 20
_LONGEST_LINE = 500


def is_code(file: str) -> bool:
    return file.endswith("CMakeLists.txt") or not _NOT_CODE.search(file)


def absent(code: Code, symbols: Collection[str]) -> set[str]:
    """Those that appear nowhere in the code, not even in a comment or a file's name."""
    left = {symbol.encode() for symbol in symbols}
    if left:
        sources = [file for file in code.blobs if is_code(file)]
        left.difference_update(_words(" ".join(sources).encode(errors="replace")))
        for data in code.contents(sources):
            left.difference_update(_words(data))
            if not left:
                break
    return {symbol.decode() for symbol in left}


def still_used(code: Code, paths: Collection[str]) -> set[str]:
    """The paths that the code spells out, other than in comments: files that it reads or writes when it runs."""
    left = {path.encode(errors="replace"): path for path in paths}
    for data in code.contents(file for file in code.blobs if is_code(file)) if left else ():
        for path in [path for path in left if path in data]:
            if any(not _COMMENT.search(before) for before in _leads(data, path)):
                del left[path]
    return set(paths) - set(left.values())


def homes(past: Past, asked: Mapping[str, set[str]]) -> dict[tuple[str, str], str]:
    """Return, by commit and absent symbol, the file that had the symbol then, or the empty text."""

    def search(missing: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
        changes = _changes_since(past, {commit for commit, _ in missing})
        holders = _holders(past.code, changes, {symbol for _, symbol in missing})
        places = [(commit, file) for commit, symbol in missing for file in holders.get(symbol, ())]
        blobs = git.objects_at(past.repo, places)
        found = {}
        for commit, symbol in missing:
            had = (file for file, held in holders.get(symbol, {}).items() if blobs.get((commit, file)) in held)
            found[commit, symbol] = next(had, "")
        return found

    keys = {(commit, symbol): f"{commit} {symbol}" for commit, symbols in asked.items() for symbol in symbols}
    # One pass over the history serves any number of them.
    return past.cache.memo("symbol_files", keys, search, batch=len(keys) + 1)


def _changes_since(past: Past, commits: Collection[str]) -> list[FileChange]:
    """Whatever file had a symbol that is absent now has changed since, so only the old sides need reading."""
    if len(commits) > _FEW_COMMITS:
        return [change for step in past.steps for change in step.changes]
    steps = [git.changes_since_each(past.repo, commits, past.code.head), *past.code.pending]
    return [change for changes in steps for change in changes]


def _holders(code: Code, changes: Iterable[FileChange], symbols: set[str]) -> dict[str, dict[str, set[str]]]:
    """For each symbol, the blobs that really have it, by file."""
    places: dict[str, list[str]] = {}
    for file, blob in dict.fromkeys(change[:2] for change in changes):
        if file and is_code(file):
            places.setdefault(blob, []).append(file)
    wanted = {symbol.encode() for symbol in symbols}
    found: dict[str, dict[str, set[str]]] = {}
    for blob, data in git.read_small_blobs(code.repo, list(places)):
        for symbol in wanted.intersection(_words(data)):
            if _really_has(data, symbol):
                files = found.setdefault(symbol.decode(), {})
                for file in places[blob]:
                    if file in files or len(files) < _MOST_FILES:
                        files.setdefault(file, set()).add(blob)
    return found


def _really_has(data: bytes, symbol: bytes) -> bool:
    """Outside a comment. A plain word could be anyone's, so it counts only where it is defined."""
    compound = _COMPOUND.search(symbol.decode())
    for before in _leads(data, symbol):
        if not _COMMENT.search(before) and not before.endswith(b"`") and (compound or _DEFINES.search(before)):
            return True
    return False


def _leads(data: bytes, name: bytes) -> Iterator[bytes]:
    """What stands before each whole occurrence, on its line."""
    for match in re.finditer(rb"%b(?<!\w%b)\b" % (re.escape(name), re.escape(name)), data):
        yield data[max(match.start() - _LONGEST_LINE, 0) : match.start()].rpartition(b"\n")[2]


def _words(data: bytes) -> list[bytes]:
    return [] if b"\0" in data[:8000] else data.translate(_WORDS_ONLY).split()
