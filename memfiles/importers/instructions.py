"""CLAUDE.md, AGENTS.md, GEMINI.md, and any other Markdown that speaks to an agent."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from memfiles.errors import InvalidFileError
from memfiles.importers import blocks
from memfiles.importers.entry import Entry, Found, Include, Problem, Source
from memfiles.importers.pieces import LONG_LEAD, Frame, Frames, Piece
from memfiles.importers.splitter import split
from memfiles.importers.wording import CONFIDENCE, Force
from memfiles.notes import front_matter, parse
from memfiles.notes.markdown import fenced
from memfiles.notes.prose import one_line, statements
from memfiles.push import markers

_INCLUDE = re.compile(r" {0,3}(?:[-*] )?@(\S+\.(?:md|mdc|markdown))\s*", re.IGNORECASE)
# A file in one of these folders speaks for the folder above it.
_TOOL_FOLDERS = (".claude", ".codex", ".cursor", ".gemini", ".github", ".windsurf")


def read(source: Source) -> Iterator[Found]:
    folder = scope(source)
    return read_body(source, source.text, (folder,) if folder else ())


def scope(source: Source) -> str:
    """The folder that a file's instructions are for, or nothing for the whole repo."""
    folders = source.file.split("/")[:-1]
    end = next((at for at, name in enumerate(folders) if name in _TOOL_FOLDERS), len(folders))
    return "/".join(folders[:end])


def read_body(
    source: Source, body: str, paths: tuple[str, ...], outer: Frames = (), *, topical: bool = False
) -> Iterator[Found]:
    """The notes in `body`, which is the end of the source's text. A `topical` file has one subject."""
    lines = _without_our_block("\n" * (source.text.count("\n") - body.count("\n")) + body, source.file)
    for index, code in enumerate(fenced(lines)):
        if not code and (include := _INCLUDE.fullmatch(lines[index])):
            lines[index] = ""
            target = posixpath.join(posixpath.dirname(source.file), include[1])
            yield Include(posixpath.normpath(target), index + 1)
    parsed = blocks.parse("\n".join(lines))
    ours = (markers.BEGIN, markers.END)
    for piece in split([block for block in parsed if block.text.strip() not in ours], outer, topical=topical):
        yield _entry(piece, paths, source)


def _without_our_block(text: str, file: str) -> list[str]:
    """The lines, with the block's left blank so that the others keep their numbers."""
    block = markers.extract(text, file)
    return (markers.splice(text, "\n" * block.count("\n"), file) if block else text).split("\n")


def _entry(piece: Piece, paths: tuple[str, ...], source: Source) -> Entry:
    content = piece.content
    titles = dict.fromkeys([content.title, piece.bare or content.title])
    seed, *broader = (_seed(title, content.body, at) for title in titles for at in dict.fromkeys([paths, ()]))
    title = content.title or next(iter(statements(content.body)), "")
    if not content.title and not 0 < len(title) <= 120:
        title = f"From {source.file}"
    return Entry(
        content=replace(content, title=title, paths=paths),
        line=piece.line,
        seed=seed,
        stem=piece.bare or content.title or content.body,
        broader=tuple(broader),
    )


def _seed(title: str, body: str, paths: tuple[str, ...]) -> str:
    """The same for two files that differ only in wrapping, case, emphasis or a final stop."""
    text = re.sub(r"(?m)^\s*[*+] ", "- ", f"{title.rstrip('.。')}\n{body}")
    text = one_line(re.sub(r"\*\*(?=\w)|(?<=[\w:])\*\*|`", "", text)).casefold().rstrip(".。")
    return "\n".join([text, *sorted(paths)])


# The rule files of Claude Code, Cursor, Windsurf and Copilot: instructions whose front matter has globs.


_GLOB_KEYS = ("paths", "globs", "applyto")
_EVERYTHING = ("**", "**/*", "*", "**/**", "*.*", "**/*.*")
_CHARACTER_CLASS = re.compile(r"(?<=[^/\[])\[([A-Za-z0-9]{2,4})\](?!/)")


def read_rule_file(source: Source) -> Iterator[Found]:
    keys, body = front_matter.split(source.text, source.file)
    always = _word(keys, "alwaysapply") in ("true", "yes") or _word(keys, "trigger") == "always_on"
    globs = [] if always else _globs(keys, source)
    for glob in globs:
        if glob.startswith("!"):
            problem = f"a note's paths can't exclude {glob[1:]}, so these notes cover it; narrow their paths"
            yield Problem(_line(source), problem, lost=False)
    paths = _paths([glob for glob in globs if not glob.startswith("!")], source)

    description = keys.get("description")
    description = one_line(description) if isinstance(description, str) else ""
    # With neither globs nor "always", the tool loads the file only when its description applies.
    on_request = not (always or globs) and ("alwaysapply" in keys or "trigger" in keys)
    condition = on_request and 0 < len(description) <= LONG_LEAD
    outer = (Frame(description, "condition"),) if condition else ()
    topical = not paths and bool(re.search(r"(?:^|/)(?:rules|instructions)/", source.file))
    for found in read_body(source, body, paths, outer, topical=topical):
        if isinstance(found, Entry):
            content = found.content
            if description and not condition:
                content = replace(content, context=" › ".join(filter(None, [description, content.context])))
            if on_request and content.confidence:
                content = replace(content, confidence=CONFIDENCE[Force.DESCRIBES])
            found = replace(found, content=content)
        yield found


def _word(keys: Mapping[str, object], name: str) -> str:
    return str(keys.get(name)).lower()


def _globs(keys: Mapping[str, object], source: Source) -> list[str]:
    try:
        listed = [item for name in _GLOB_KEYS for item in parse.items(keys.get(name) or "")]
        return [glob.strip("\"'") for item in listed for glob in parse.items(item) if glob.strip("\"'")]
    except ValueError as error:
        raise InvalidFileError(source.file, _line(source), f"the globs can't be read: {error}") from None


def _paths(globs: list[str], source: Source) -> tuple[str, ...]:
    """Globs as patterns from the root. Brackets aren't special in a note, so `[jt]s` becomes `{j,t}s`."""
    folder = scope(source) if _is_placed(source) else ""
    globs = [_CHARACTER_CLASS.sub(lambda found: "{" + ",".join(found[1]) + "}", glob) for glob in globs]
    try:
        paths = parse.paths(globs)
    except ValueError as error:
        raise InvalidFileError(source.file, _line(source), str(error)) from None
    if not paths or any(path in _EVERYTHING for path in paths):
        return (folder,) if folder else ()
    return tuple(_below(folder, path) for path in paths)


def _is_placed(source: Source) -> bool:
    """Whether a tool finds the file by its place. Where any other file lies says nothing of its scope."""
    return any(name.startswith(".") for name in source.file.split("/"))


def _below(folder: str, path: str) -> str:
    if not folder or path.startswith(folder + "/"):
        return path
    return f"{folder}/**/{path}" if "*" in path and "/" not in path else f"{folder}/{path.lstrip('/')}"


def _line(source: Source) -> int:
    key = re.search(rf"(?im)^\s*(?:{'|'.join(_GLOB_KEYS)})\s*:", source.text)
    return source.text.count("\n", 0, key.end()) + 1 if key else 1
