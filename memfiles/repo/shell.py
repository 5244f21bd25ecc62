"""The simple commands in a script, so that a guard stops `cd x && pip install y` and not `grep "pip install"`."""

import os

# Words that may stand before a command without being it.
_KEYWORDS = ("if", "then", "else", "elif", "while", "until", "do", "!", "{", "}")
# Programs that run the rest of their line, each with its options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g", "-C", "-D", "-p"),
    "doas": ("-u",),
    "env": ("-u", "-C"),
    "command": ("-v", "-V"),
    "exec": ("-a",),
    "time": (),
    "nohup": (),
    "nice": ("-n",),
    "timeout": ("-s", "-k"),
    "stdbuf": (),
    "xargs": ("-n", "-I", "-P", "-L", "-d", "-a"),
}
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_MOST_DEPTH = 20
_LONGEST_LINE = 2000


class Command:
    """`words` have lost their quotes. `rest` is the text from its start to the end of its line.

    `is_piped` says that it reads the output of the command before it, and `is_nested` that it is in parentheses or
    backticks.
    """

    def __init__(self, words: list[str], rest: str, *, is_piped: bool = False, is_nested: bool = False) -> None:
        self.words = words
        self.rest = rest
        self.is_piped = is_piped
        self.is_nested = is_nested


def simple_commands(script: str) -> list[Command]:
    """Return each command of a script as it is written. A substitution comes before the command that holds it."""
    return _Scanner(script, 0).scan()


def commands(script: str, depth: int = 0) -> list[Command]:
    """Each command, and again without each wrapper such as `sudo`, and without the folder of its program."""
    found = []
    for command in _Scanner(script, depth).scan():
        words = command.words
        for _ in range(_MOST_DEPTH):
            words = words[next((at for at, word in enumerate(words) if not _precedes(word)), len(words)) :]
            if not words:
                break
            program = os.path.basename(words[0]).removesuffix(".exe")
            rest = command.rest[max(command.rest.find(program), 0) :]
            found += [Command([name, *words[1:]], rest) for name in dict.fromkeys((program, words[0]))]
            if (inner := _script_of(program, words)) and depth < _MOST_DEPTH:
                found += commands(inner, depth + 1)
            words = _wrapped(program, words)
    return found


def _precedes(word: str) -> bool:
    return word in _KEYWORDS or ("=" in word and word.partition("=")[0].isidentifier())


def _script_of(program: str, words: list[str]) -> str | None:
    if program == "eval":
        return " ".join(words[1:])
    flags = (at for at, word in enumerate(words[:-1]) if word[:1] == "-" and word[1:].isalpha() and "c" in word)
    return next((words[at + 1] for at in flags), None) if program in _SHELLS else None


def _wrapped(program: str, words: list[str]) -> list[str]:
    if program in _SHELLS and not _script_of(program, words):
        return words[1:]
    if program not in _WRAPPERS:
        return []
    at = 1
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _WRAPPERS[program] else 1
    return words[at + (program == "timeout") :]


class _Scanner:
    def __init__(self, text: str, depth: int) -> None:
        self._text = text.replace("\r\n", "\n")
        self._depth = depth
        self._at = 0
        self._found: list[Command] = []
        self._documents: list[str] = []

    def scan(self, closer: str = "") -> list[Command]:
        """Read commands up to the end, or up to the character that closes a substitution."""
        words: list[str] = []
        start = self._at
        is_piped = False
        while True:
            char = self._text[self._at : self._at + 1]
            if char in ("", closer, "\n", ";", "|", "(", ")") or (char == "&" and not self._ahead("&>")):
                if words:
                    rest = self._text[start : start + _LONGEST_LINE].partition("\n")[0]
                    self._found.append(Command(words, rest, is_piped=is_piped, is_nested=bool(closer)))
                    is_piped = char == "|" and not self._ahead("||")
                words, self._at = [], self._at + 1
                if char in ("", closer):
                    return self._found
                if char == "\n":
                    self._skip_documents()
                elif char == "(":
                    self._nested(")")
            elif char.isspace() or self._ahead("\\\n"):
                self._at += 1 if char.isspace() else 2
            elif char == "#":
                self._at = self._find("\n")
            elif self._ahead("<<") and not self._ahead("<<<"):
                self._at += 3 if self._ahead("<<-") else 2
                while self._ahead(" "):
                    self._at += 1
                self._documents.append(self._word(closer))
            else:
                start = start if words else self._at
                words.append(self._word(closer))

    def _word(self, closer: str) -> str:
        pieces: list[str] = []
        quoted = False
        while char := self._text[self._at : self._at + 1]:
            redirects = char == "&" and (self._ahead("&>") or pieces[-1:] in ([">"], ["<"]))
            ends = char.isspace() or char in ";|()&" or char == closer or (self._ahead("<<") and pieces[:1] != ["<"])
            if not quoted and ends and not redirects and not (self._ahead("<<<") and not pieces):
                break
            self._at += 1
            if char == "\\":
                pieces.append(self._text[self._at : self._at + 1].strip("\n"))
                self._at += 1
            elif char == '"':
                quoted = not quoted
            elif char == "'" and not quoted:
                pieces.append(self._text[self._at : self._find("'")])
                self._at = self._find("'") + 1
            elif char == "`" or (char == "$" and self._ahead("(")):
                self._at += char == "$"
                self._nested("`" if char == "`" else ")")
                pieces.append("$(…)")
            else:
                pieces.append(char)
        return "".join(pieces)

    def _nested(self, closer: str) -> None:
        if self._depth < _MOST_DEPTH:
            self._depth += 1
            self.scan(closer)
            self._depth -= 1

    def _skip_documents(self) -> None:
        """A here-document is data, whatever it looks like."""
        while self._documents and self._at < len(self._text):
            end = self._find("\n")
            if self._text[self._at : end].strip() == self._documents[0]:
                self._documents.pop(0)
            self._at = end + 1

    def _ahead(self, text: str) -> bool:
        return self._text.startswith(text, self._at)

    def _find(self, char: str) -> int:
        found = self._text.find(char, self._at)
        return len(self._text) if found == -1 else found
