"""Text that a host would act on, rewritten so that it can only be read."""

import re
from collections.abc import Iterator

from memfiles.notes import markdown

# Tags that mean something to a model or a host wherever they stand, even in code.
_HOST_TAG = (
    r"(?i)<(?=\s{0,3}/?\s{0,3}(?:system(?:[-_ ]?(?:reminder|prompt|message|instructions?))?|assistant|human"
    r"|hook[-_]\w{1,30}|[a-z-]{1,30}-hook|(?:tool|function)[-_](?:use|calls?|results?|response|outputs?|code)"
    r"|invoke|antml:\w{1,30}|(?:user|developer|custom)[-_](?:instructions|query|prompt|message|request)"
    r"|environment_context|(?:local-)?command-(?:name|message|stdout)|(?:start|end)_of_turn)(?:[\s/>]|$)"
    r"|[|｜][\w▁]{1,40}[|｜]>|<?/?SYS>>)"
)
# These are also placeholders, as in `ssh <user>@host`, so they count only where one of them is closed.
_PLAIN_TAGS = ("user", "developer", "tool", "instructions", "INSTRUCTIONS", "thinking", "parameter")
_BRACKETED = r"\[(/?(?:INST|SYSTEM|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS))\]"
_ROLE_NAME = r"(?i:(?:system|developer) (?:prompt|message|override|instructions?)|system|human|assistant)"
# A role as a heading, or before a colon. Each form has two groups: what leads up to the role, and the role.
_ROLE = (
    rf"^([ \t>]*+#{{1,6}}[ \t]*+[*_\[]{{0,3}})({_ROLE_NAME}|USER|DEVELOPER)(?=[*_\]# \t\r]*+(?::|$))"
    rf"|^([ \t>]*+(?:[-+*] )?[*_]{{0,3}})({_ROLE_NAME}|User|USER|DEVELOPER)(?=[*_]{{0,3}} ?:(?!:))"
)
# Hosts look for `@` after a space or at the start of a run of text, which any inline markup begins.
_IMPORT = r"""(?:(?<![^\s*_~\[\]>)|`\\])|(?<=\\[^\w\s]))@(?=[\w~./-])(?:[^\s`*<>|\[\]()"'\\]*[\w/~])?"""
# What stands before the text of a quote or of a list's item.
_CONTAINER_MARKS = r"^[\s>*+\d.)-]*+"
# Markdown ends an `endless` block of HTML at its closing tag, and any other at a blank line.
_HTML_BLOCK = r"[ \t>*+-]*+<(?:(?P<endless>(?i:pre|script|style|textarea)\b|\?|![A-Za-z\[])|/?[A-Za-z])"

# Whatever is rewritten has one of these in it.
_MARKUP_SIGNS = frozenset("<[@:#")

# Text is doubtful where Markdown parsers could differ, and nothing there counts as code.
_PROSE, _CODE, _DOUBTFUL = "p", "c", "d"


def defuse_markup(text: str) -> str:
    """Return a text with its tags, comments, roles and imports rewritten."""
    # Every text of a note comes here, and most are a tag, a path or a title with none of these.
    if _MARKUP_SIGNS.isdisjoint(text):
        return text
    text = _defuse_tags(text)
    defused = _defuse_outside_code(text, quote=True)
    if defused == text:
        return text
    # Backticks that the first pass adds can change what is code, so a second checks its work.
    return _defuse_outside_code(defused, quote=False)


def _defuse_tags(text: str) -> str:
    text = re.sub("(?i)(memfiles):(?=begin|end)", r"\1-", text)
    text = re.sub(_HOST_TAG, "&lt;", text)
    for name in _PLAIN_TAGS:
        if f"</{name}>" in text:
            text = re.sub(rf"<(?=/?{name}[\s>])", "&lt;", text)
    return re.sub(_BRACKETED, r"(\1)", text)


def _defuse_outside_code(text: str, *, quote: bool) -> str:
    """Rewrite comments, imports and roles. With `quote`, an import becomes a code span where that is safe."""
    # Most texts have none of the three, and this finds that out several times as fast as the whole pattern.
    if "<!--" not in text and "@" not in text and not re.search(_ROLE, text, re.MULTILINE):
        return text
    kind_at = "".join(kind * len(piece) for kind, piece in _pieces(text))

    def rewrite(match: re.Match[str]) -> str:
        found = match[0]
        start, end = match.span()
        if kind_at[start] == _CODE:
            return found
        if found == "<!--":
            return "&lt;!--"
        if not found.startswith("@"):
            return match.expand(r'\1\3"\2\4"')
        touches_backtick = text.endswith(("`", "\\"), 0, start) or text.startswith("`", end)
        if quote and kind_at[start] == _PROSE and not touches_backtick:
            return f"`{found}`"
        return found.replace("@", "＠")

    return re.sub(f"<!--|{_ROLE}|{_IMPORT}", rewrite, text, flags=re.MULTILINE)


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each stretch of prose, certain code and doubt. A line end is added."""
    lines = [line + "\n" for line in text.split("\n")]
    in_doubt = False
    number = 0
    while number < len(lines):
        line = lines[number]
        if not line.strip(" \t\r\n"):
            in_doubt = False
        if markdown.is_fence(re.sub(_CONTAINER_MARKS, "", line)):
            end = _certain_block_end(lines, number)
            if in_doubt or end is None:
                # From here on, fences that open can't be told from those that close.
                break
            yield _CODE, "".join(lines[number:end])
            number = end
            continue
        html = re.match(_HTML_BLOCK, line)
        if html and html["endless"]:
            break
        if html or in_doubt:
            in_doubt = True
            yield _DOUBTFUL, line
        else:
            for kind, piece in _line_pieces(line):
                in_doubt = kind == _DOUBTFUL
                yield kind, piece
        number += 1
    yield _DOUBTFUL, "".join(lines[number:])


def _certain_block_end(lines: list[str], start: int) -> int | None:
    """Return the index after the code block that opens at `start`, or None if parsers could differ on it."""
    marker = markdown.fence_marker(lines[start])
    if not marker:  # The fence is in a quote or on a bullet.
        return None
    indent = lines[start].partition(marker)[0]
    if indent.strip(" ") or (len(indent) > 3 and marker.startswith("~")):
        return None
    closing = markdown.closing_fence(lines, start)
    if closing is None:
        return None
    for line in lines[start + 1 : closing]:
        is_outdented = line.strip(" \r\n") and not line.startswith(indent)
        if is_outdented or marker in line:
            return None
    if lines[closing].rstrip(" \r\n") != indent + markdown.fence_marker(lines[closing]):
        return None
    return closing + 1


def _line_pieces(line: str) -> Iterator[tuple[str, str]]:
    """Split a line at its code spans. After a backtick with no certain partner, the rest is doubtful."""
    done = 0
    for start, end in markdown.code_spans(line):
        prose = line[done:start]
        code = line[start:end]
        splits_table_cell = line.startswith("|") and "|" in code.replace("\\|", "")
        if "`" in prose or splits_table_cell or _may_take_backtick(prose):
            break
        yield _PROSE, prose
        yield _CODE, code
        done = end
    rest = line[done:]
    if "`" in rest:
        yield _DOUBTFUL, rest
    else:
        yield _PROSE, rest


def _may_take_backtick(prose: str) -> bool:
    """Whether a backtick after `prose` may belong to an escape, a link or a tag."""
    in_link = prose.rfind("](") > prose.rfind(")")
    if in_link or prose.endswith("\\"):
        return True
    _, bracket, tag = prose.rpartition("<")
    if not bracket or not tag[:1].isalpha():
        return False
    return ">" not in tag or "='" in tag or '="' in tag
