"""Text that a host would act on, rewritten so that it can only be read."""

import re
from collections.abc import Iterator

# Tags that mean something to a model or a host wherever they stand, so code is no shelter for them.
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
_ROLES = ("system", "human", "assistant", "user", "developer")
_SPEAKER = r"(?i:(?:system|developer) (?:prompt|message|override|instructions?)|system|human|assistant)"
_ROLE = (
    rf"^([ \t>]*+#{{1,6}}[ \t]*+[*_\[]{{0,3}})({_SPEAKER}|USER|DEVELOPER)(?=[*_\]# \t\r]*+(?::|$))"
    rf"|^([ \t>]*+(?:[-+*] )?[*_]{{0,3}})({_SPEAKER}|User|USER|DEVELOPER)(?=[*_]{{0,3}} ?:(?!:))"
)
# Hosts look for `@` after a space or at the start of a run of text, which any inline markup begins.
_IMPORT = r"""(?:(?<![^\s*_~\[\]>)|`\\])|(?<=\\[^\w\s]))@(?=[\w~./-])(?:[^\s`*<>|\[\]()"'\\]*[\w/~])?"""
_FENCE = r"( *+)(`{3,}+(?=[^`]*$)|~{3,})"
_HTML_BLOCK = r"[ \t>*+-]*+<(?:(?P<endless>(?i:pre|script|style|textarea)\b|\?|![A-Za-z\[])|/?[A-Za-z])"

# Text is doubtful where Markdown parsers could differ, and nothing there counts as code.
_PROSE, _CODE, _DOUBTFUL = "p", "c", "d"


def defuse_markup(text: str) -> str:
    text = _defuse_tags(text)
    defused = _outside_code(text, quote=True)
    # Backticks that the first pass adds can change what is code, so a second checks its work.
    return text if defused == text else _outside_code(defused, quote=False)


def _defuse_tags(text: str) -> str:
    if "memfiles:" in text.lower():
        text = re.sub("(?i)(memfiles):(?=begin|end)", r"\1-", text)
    if "<" in text:
        text = re.sub(_HOST_TAG, "&lt;", text)
        for name in _PLAIN_TAGS:
            if f"</{name}>" in text:
                text = re.sub(rf"<(?=/?{name}[\s>])", "&lt;", text)
    if "[" in text:
        text = re.sub(_BRACKETED, r"(\1)", text)
    return text


def _may_name_role(text: str) -> bool:
    lower = text.lower()
    return any(role in lower for role in _ROLES) and any(
        line.lstrip(" \t>#*_[+-").startswith(_ROLES) for line in lower.split("\n")
    )


def _outside_code(text: str, *, quote: bool) -> str:
    """Disarm comments, imports and roles. With `quote`, an import becomes a code span where that is safe."""
    wanted = (("<!--", "<!--" in text), (_ROLE, _may_name_role(text)), (_IMPORT, "@" in text))
    pattern = "|".join(pattern for pattern, present in wanted if present)
    if not pattern:
        return text
    kinds = "".join(kind * len(piece) for kind, piece in _pieces(text))

    def disarm(match: re.Match[str]) -> str:
        found, (start, end) = match[0], match.span()
        if kinds[start] == _CODE:
            return found
        if found == "<!--":
            return "&lt;!--"
        if not found.startswith("@"):
            return match.expand(r'\1\3"\2\4"')
        clear = text[start - 1 : start] not in ("`", "\\") and text[end : end + 1] != "`"
        if quote and clear and kinds[start] == _PROSE:
            return f"`{found}`"
        return found.replace("@", "＠")

    return re.sub(pattern, disarm, text, flags=re.MULTILINE)


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Split `text`, with a line end added, into prose, certain code and doubtful stretches."""
    lines = [line + "\n" for line in text.split("\n")]
    doubt, at = False, 0
    while at < len(lines):
        line = lines[at]
        doubt = doubt and bool(line.strip(" \t\r\n"))
        fenced = "```" in line or "~~~" in line
        if fenced and (fence := re.match(_FENCE, line)):
            if doubt or not (end := _fence_end(lines, at, fence[1], fence[2])):
                break
            yield _CODE, "".join(lines[at:end])
            at = end
            continue
        if fenced and re.match(r"[\s>*+\d.)-]*+" + _FENCE, line):
            break  # a fence in a quote or on a bullet: from here on, openers can't be told from closers
        if "<" in line and (html := re.match(_HTML_BLOCK, line)):
            if html["endless"]:
                break
            doubt = True
        for kind, piece in [(_DOUBTFUL, line)] if doubt else _spans(line):
            doubt = kind == _DOUBTFUL
            yield kind, piece
        at += 1
    if at < len(lines):
        yield _DOUBTFUL, "".join(lines[at:])


def _fence_end(lines: list[str], start: int, indent: str, fence: str) -> int | None:
    """The index after the line that closes this fence, unless something makes it uncertain."""
    if len(indent) > 3 and fence[0] == "~":
        return None
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if line.startswith(indent + fence) and not line[len(indent) :].lstrip(fence[0]).strip(" \r\n"):
            return at + 1
        if fence in line or (line.strip(" \r\n") and not line.startswith(indent)):
            return None
    return None


def _spans(line: str) -> Iterator[tuple[str, str]]:
    """Split a line at its code spans. After a backtick with no certain partner, the rest is doubtful."""
    at = 0
    runs = re.finditer("`+", line) if "`" in line else iter(())
    for opener in runs:
        prose = line[at : opener.start()]
        closer = next((run for run in runs if run[0] == opener[0]), None)
        if not closer or _takes_backtick(prose) or _splits_cell(line, opener.start(), closer.end()):
            yield _DOUBTFUL, line[at:]
            return
        if prose:
            yield _PROSE, prose
        at = closer.end()
        yield _CODE, line[opener.start() : at]
    yield _PROSE, line[at:]


def _takes_backtick(prose: str) -> bool:
    """Whether a backtick after `prose` may belong to an escape, a tag or a link."""
    tag = prose.rfind("<")
    unclosed = tag > prose.rfind(">") or "='" in prose[tag:] or '="' in prose[tag:]
    in_tag = tag >= 0 and prose[tag + 1 : tag + 2].isalpha() and unclosed
    return prose.endswith("\\") or in_tag or prose.rfind("](") > prose.rfind(")")


def _splits_cell(line: str, start: int, end: int) -> bool:
    return line.startswith("|") and "|" in line[start:end].replace("\\|", "")
