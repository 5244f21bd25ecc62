"""The simple commands in a script, so that a guard stops `cd x && pip install y` and not `grep "pip install"`.

Nothing is expanded or run, and no script is an error: one that a shell would refuse is read as far as it goes.
"""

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
# These end a command. So does `&`, unless it is part of a redirection.
_SEPARATORS = ("\n", ";", "|", "(", ")")
# What stands in a word for the output of a command.
_SUBSTITUTION = "$(…)"
_MOST_DEPTH = 20
_LONGEST_LINE = 2000


class Command:
    """`words` have lost their quotes. `rest` is the text from its start to the end of its line.

    `is_piped` says that it reads the output of the command before it, `is_nested` that it is in parentheses or
    backticks, and `has_document` that it is given a here-document. Only `simple_commands` sets those three.
    """

    def __init__(
        self,
        words: list[str],
        rest: str,
        *,
        is_piped: bool = False,
        is_nested: bool = False,
        has_document: bool = False,
    ) -> None:
        self.words = words
        self.rest = rest
        self.is_piped = is_piped
        self.is_nested = is_nested
        self.has_document = has_document


def simple_commands(script: str) -> list[Command]:
    """Return each command of a script as it is written. A substitution comes before the command that holds it."""
    return _ShellScanner(script, 0).scan()


def commands(script: str, depth: int = 0) -> list[Command]:
    """Return each command, and again without each wrapper such as `sudo`, and without the folder of its program."""
    found = []
    for command in _ShellScanner(script, depth).scan():
        found += _forms(command, depth)
    return found


def _forms(command: Command, depth: int) -> list[Command]:
    """Return one command in each of its forms, with the commands of any script that it hands to a shell."""
    found = []
    words = command.words
    for _ in range(_MOST_DEPTH):
        words = _from_program(words)
        if not words:
            break
        program = os.path.basename(words[0]).removesuffix(".exe")
        start = max(command.rest.find(program), 0)
        rest = command.rest[start:]
        found.append(Command([program, *words[1:]], rest))
        if words[0] != program:
            found.append(Command(words, rest))
        script = _script_argument(program, words)
        if script and depth < _MOST_DEPTH:
            found += commands(script, depth + 1)
        words = _wrapped(program, words)
    return found


def _from_program(words: list[str]) -> list[str]:
    """Return the words without the keywords and assignments that stand before the program."""
    for at, word in enumerate(words):
        name, equals, _ = word.partition("=")
        is_assignment = equals and name.isidentifier()
        if word not in _KEYWORDS and not is_assignment:
            return words[at:]
    return []


def _script_argument(program: str, words: list[str]) -> str | None:
    """Return the script that `eval` or `sh -c` is given, or None for any other command."""
    if program == "eval":
        return " ".join(words[1:])
    if program not in _SHELLS:
        return None
    for at, word in enumerate(words[:-1]):
        if word.startswith("-") and word[1:].isalpha() and "c" in word:
            return words[at + 1]
    return None


def _wrapped(program: str, words: list[str]) -> list[str]:
    """Return the words of the command that a wrapper runs, or none for any other program."""
    if program in _SHELLS and not _script_argument(program, words):
        return words[1:]
    if program not in _WRAPPERS:
        return []
    at = 1
    while at < len(words) and words[at].startswith("-"):
        takes_value = words[at] in _WRAPPERS[program]
        at += 2 if takes_value else 1
    if program == "timeout":
        at += 1  # The duration.
    return words[at:]


class _ShellScanner:
    """Reads a script once, from left to right. A `closer` is the character that ends the substitution being read."""

    def __init__(self, text: str, depth: int) -> None:
        self._text = text.replace("\r\n", "\n")
        self._depth = depth
        self._at = 0
        self._found: list[Command] = []
        # The words that will end the here-documents which start on the next line.
        self._delimiters: list[str] = []

    def scan(self, closer: str = "") -> list[Command]:
        """Read commands up to the end of the text or past the closer, and return all that were read so far."""
        is_piped = False
        while True:
            command = self._read_command(closer)
            separator = self._char()
            if command.words:
                command.is_piped = is_piped
                self._found.append(command)
                is_piped = separator == "|" and not self._ahead("||")
            self._at += 1
            if separator in ("", closer):
                return self._found
            if separator == "\n":
                self._skip_documents()
            elif separator == "(":
                self._read_nested(")")

    def _read_command(self, closer: str) -> Command:
        """Read up to the next separator. The command has no words if there were none."""
        command = Command([], "", is_nested=bool(closer))
        while True:
            char = self._char()
            if char in ("", closer) or char in _SEPARATORS:
                return command
            if char == "&" and not self._ahead("&>"):
                return command
            if char.isspace():
                self._at += 1
            elif self._ahead("\\\n"):
                self._at += 2
            elif char == "#":
                self._at = self._find("\n")
            elif self._ahead("<<") and not self._ahead("<<<"):
                self._read_delimiter(closer)
                command.has_document = True
            else:
                if not command.words:
                    command.rest = self._rest_of_line()
                command.words.append(self._read_word(closer))

    def _read_delimiter(self, closer: str) -> None:
        """Read `<<EOF` or `<<- EOF`."""
        self._at += 3 if self._ahead("<<-") else 2
        while self._ahead(" "):
            self._at += 1
        self._delimiters.append(self._read_word(closer))

    def _read_word(self, closer: str) -> str:
        """Read a word, and return it without its quotes and backslashes."""
        pieces: list[str] = []
        in_double_quotes = False
        while True:
            char = self._char()
            if not char or (not in_double_quotes and self._ends_word(char, pieces, closer)):
                return "".join(pieces)
            self._at += 1
            if char == "\\":
                pieces.append(self._char().strip("\n"))
                self._at += 1
            elif char == '"':
                in_double_quotes = not in_double_quotes
            elif char == "'" and not in_double_quotes:
                end = self._find("'")
                pieces.append(self._text[self._at : end])
                self._at = end + 1
            elif char == "`":
                self._read_nested("`")
                pieces.append(_SUBSTITUTION)
            elif char == "$" and self._ahead("("):
                self._at += 1
                self._read_nested(")")
                pieces.append(_SUBSTITUTION)
            else:
                pieces.append(char)

    def _ends_word(self, char: str, pieces: list[str], closer: str) -> bool:
        """Whether the next character, which is outside quotes, ends the word that has these pieces so far."""
        if char == "&":
            # In `&>` and `2>&1` it is part of a redirection.
            return not self._ahead("&>") and pieces[-1:] not in ([">"], ["<"])
        if char == "<":
            # A here-document ends the word before it, but `<<<` starts a word like any other.
            is_here_string = pieces[0] == "<" if pieces else self._ahead("<<<")
            return self._ahead("<<") and not is_here_string
        return char.isspace() or char in _SEPARATORS or char == closer

    def _read_nested(self, closer: str) -> None:
        if self._depth < _MOST_DEPTH:
            self._depth += 1
            self.scan(closer)
            self._depth -= 1

    def _skip_documents(self) -> None:
        """Pass over the here-documents that start here. They are data, whatever they look like."""
        while self._delimiters and self._at < len(self._text):
            end = self._find("\n")
            line = self._text[self._at : end]
            if line.strip() == self._delimiters[0]:
                self._delimiters.pop(0)
            self._at = end + 1

    def _char(self) -> str:
        """Return the next character, or the empty text at the end."""
        return self._text[self._at : self._at + 1]

    def _rest_of_line(self) -> str:
        ahead = self._text[self._at : self._at + _LONGEST_LINE]
        return ahead.partition("\n")[0]

    def _ahead(self, text: str) -> bool:
        return self._text.startswith(text, self._at)

    def _find(self, char: str) -> int:
        """Return where this character comes next, or else the end of the text."""
        found = self._text.find(char, self._at)
        return len(self._text) if found == -1 else found
