"""Source code as tokens, in any language, without its comments and with each string as one token.

It knows only how a kind of file writes its comments, so it is right about ordinary code and never fails on odd code.
"""

import re

# A string's token is this and its content, whatever its quotes were.
STRING = '"'

_HASH_FILES = "py pyi rb rake gemspec sh bash zsh yml yaml toml r pl ex exs tf nix ps1 mk cfg ini cmake dockerfile"
_SHELL_FILES = "sh bash zsh mk yml yaml ps1 makefile justfile dockerfile"
_DATA_FILES = "jsonl ndjson log csv tsv txt lock snap svg map ipynb patch diff po rst adoc"
_HASH = r"#.*"
_SLASHES = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"
_DASHES = r"--.*|/\*[\s\S]*?(?:\*/|\Z)"
_COMMENTS = {
    **dict.fromkeys([*_HASH_FILES.split(), "makefile", "justfile", "gemfile", "rakefile"], _HASH),
    **dict.fromkeys(("sql", "lua", "hs"), _DASHES),
    **dict.fromkeys(("php", "tf", "hcl"), rf"{_SLASHES}|#(?!\[).*"),
    **dict.fromkeys(("html", "vue", "svelte", "xml", "erb", "astro"), rf"<!--[\s\S]*?(?:-->|\Z)|{_SLASHES}"),
    # A note's example, whose language isn't known.
    "example": rf"{_SLASHES}|#[\s!].*",
}
_STRINGS = (
    r'"""[\s\S]*?"""',
    r"'''[\s\S]*?'''",
    r'"(?:\\.|[^"\\\n]){0,2000}+"',
    # Not Rust's `&'a str`, nor the apostrophe of a word in a template.
    r"(?<![&<])(?<!\w{3})'(?:\\.|[^'\\\n]){0,2000}+'",
    r"`(?:\\.|[^`\\]){0,20000}+`",
)
_WORD_OR_OPERATOR = r"\d[\w.]*|[\w$]+|[=!]==?|[<>:]=|=>|->|::|&&|\|\||\?[.?]|\+\+|!!|\.\.\.|\S"
# A comment that switches a tool's check off is code.
_DIRECTIVE = (
    r"#!|\W*?(?:@ts-|(?:eslint|rubocop|swiftlint|pylint|pyright|phpcs|type|pragma|fmt) ?[-:]|noqa|nolint|nosec|NOLINT"
    r"|(?:biome|prettier)-ignore|istanbul |shellcheck )"
)
_QUERY = r"(?i)\s*(?:select\s[\s\S]{0,2000}?\bfrom|insert into|delete from|update \S+ set|\w+ (?:table|index) )"


def language_of(file: str) -> str:
    """Return a file's extension or, for such as a Makefile, its name, in lower case."""
    name = file.rpartition("/")[2].lower()
    return "dockerfile" if name.startswith("dockerfile") else name.rpartition(".")[2]


def holds_commands(file: str) -> bool:
    """Whether a file's lines may be shell commands."""
    return language_of(file) in _SHELL_FILES.split()


def is_data(file: str) -> bool:
    """Whether a file holds records or text, in which what looks like code is not."""
    return language_of(file) in _DATA_FILES.split() and not file.endswith("CMakeLists.txt")


def tokenize(text: str, language: str = "example") -> tuple[list[str], list[int]]:
    """Return the tokens, and the line on which each starts, from 1.

    SQL is in upper case, and the code inside a string, which is a query or is interpolated, comes at the end.
    """
    comments = _COMMENTS.get(language, _SLASHES)
    pattern = f"({comments})|({'|'.join(_STRINGS)})|{_WORD_OR_OPERATOR}"
    tokens: list[str] = []
    lines: list[int] = []
    inner = []
    line = 1
    counted_to = 0
    for match in re.finditer(pattern, text):
        line += text.count("\n", counted_to, match.start())
        counted_to = match.start()
        comment, string = match.groups()
        if comment:
            found = _plain_tokens(comment.lstrip("#/*")) if re.match(_DIRECTIVE, comment) else []
        elif string:
            content = string.strip(string[0])
            found = [STRING + content]
            if content.count(" ") > 2 and re.match(_QUERY, content):
                inner.append((content, "sql", line))
            if "{" in content:
                is_formatted = tokens[-1:] in (["f"], ["rf"], ["fr"], ["$"])
                interpolated = re.findall(r"\{([^{}]*)\}" if is_formatted else r"[$#]\{([^{}]*)\}", content)
                inner += [(code, "", line) for code in interpolated if is_formatted or string[0] != "'"]
        else:
            found = [_folded(match[0], language)]
        tokens += found
        lines += [line] * len(found)
    for code, its_language, line in inner:
        found = [";", *_plain_tokens(code, its_language)]
        tokens += found
        lines += [line] * len(found)
    return tokens, lines


def is_name(token: str) -> bool:
    return token[0].isalpha() or token[0] in "_$"


def _plain_tokens(text: str, language: str = "") -> list[str]:
    return [_folded(token, language) for token in re.findall(_WORD_OR_OPERATOR, text)]


def _folded(token: str, language: str) -> str:
    """Return a token in the one form that stands for all its spellings."""
    if language == "sql":
        return token.upper()
    return "." if token == "?." else token
