"""What a shell command runs: the program behind its wrappers and package runners, its subcommands and its flags.

Guards and cues share this one reading. Every shell call's hook loads it, so it imports little.
"""

from functools import cached_property
from itertools import pairwise

from memfiles.repo import shell


def _table(text: str) -> dict[str, list[str]]:
    """Return the words after the colon of each line, by the text before it."""
    rows = (line.partition(":") for line in text.strip().splitlines())
    return {name: words.split() for name, _, words in rows}


# Words that may stand before a command without being it.
_KEYWORDS = ("if", "then", "else", "elif", "while", "until", "do", "!", "{", "}")
SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
# Windows's shells, each with the options after which the rest of the line is a script.
WINDOWS_SHELLS = {"cmd": ("/c", "//c"), "powershell": ("-c", "-command"), "pwsh": ("-c", "-command")}
# Windows runs a program with one of these endings by its bare name too, in any case.
_WINDOWS_ENDINGS = (".exe", ".cmd", ".bat", ".ps1")
# Programs that run the rest of their line, each with its options that take a value.
_WRAPPERS = _table("""
sudo: -u -g -C -D -p -h -R -T -U --user --group --chdir --prompt --host
doas: -u
env: -u -C --unset --chdir
command: -v -V
exec: -a
time:
nohup:
nice: -n --adjustment
timeout: -s -k --signal --kill-after
stdbuf:
arch:
xargs: -n -I -P -L -d -a
""")
# The same for what runs a program of a package, in an environment or in a container.
_RUNNERS = _table("""
npx: -p --package
bunx: -p --package
pnpx:
npm exec: -w --workspace --package
pnpm exec:
pnpm dlx: --package
yarn exec:
yarn dlx: -p
yarn workspace:
bun x:
uvx: -p --python --from --with
uv run: -p --python --with --extra --group --package --project --directory --env-file
uv tool run: -p --python --from --with
pipx run: --spec
poetry run:
pipenv run:
pdm run:
hatch run:
pixi run: -e --environment
conda run: -n --name -p --prefix
bundle exec:
composer exec:
mise exec:
direnv exec:
dotenv: -e -f
cross-env:
corepack:
sail:
doppler run: -p -c --project --config
op run: --env-file
aws-vault exec:
xcrun: --sdk
docker exec: -e -u -w --env --user --workdir
docker compose exec: -e -u -w --env --user --workdir
docker compose run: -e -u -w -v -p --env --user --workdir --volume --name
kubectl exec: -c -n --container --namespace
""")
# These take one word more before the command, such as a duration or a container.
_WITH_TARGET = ("timeout", "direnv exec", "aws-vault exec", "docker", "kubectl")
# These run a script that is named next or, with `-m`, a module.
_INTERPRETERS = ("python", "node", "php", "ruby")
# These run a package's program or script by its bare name, unless it is one of their own subcommands.
_PACKAGE_MANAGERS = ("pnpm", "yarn", "bun")
RUNNER_NAMES = (*_RUNNERS, *_INTERPRETERS, *_PACKAGE_MANAGERS)
_OWN_SUBCOMMANDS = "add audit create i init install link list ls npm patch pm rm run test up update why"
# Programs with subcommands, each with the options that take a value before the subcommand.
_GLOBAL_OPTIONS = _table("""
git: -C -c --git-dir --work-tree --namespace
gh: -R --repo
kubectl: -n -s --namespace --context --kubeconfig --cluster --user --server
helm: -n --namespace --kube-context --kubeconfig
docker: -H -c -l --host --context --config --log-level
docker compose: -f -p --file --project-name --profile --env-file --project-directory
npm: -w -C --workspace --prefix --registry
pnpm: -C -F --dir --filter
yarn: --cwd
bun: --cwd --filter
pip: --python --proxy --cache-dir
uv: --directory --project --python
poetry: -C --directory
cargo: -C -Z --config --color
go: -C
make: -C -f --directory --file
terraform:
aws: --profile --region --output --endpoint-url
gcloud: --project --account --configuration
systemctl: -H
""")
_SAME_PROGRAM = {
    "docker-compose": "docker compose",
    "gmake": "make",
    "py": "python",
    "py.test": "pytest",
    "mvnw": "mvn",
    "flyctl": "fly",
    "bazelisk": "bazel",
    "composer.phar": "composer",
}
# Other spellings of a subcommand or a flag, as OTHER=USUAL, after the start of the commands that know them.
_SPELLINGS = _table("""
npm: i=install add=install t=test rm=uninstall remove=uninstall -g=--global -f=--force
pnpm: i=install rm=remove -g=--global
bun: i=install -g=--global
bundle: i=install
rails: g=generate
git push: -f=--force -d=--delete
git commit: -n=--no-verify -a=--all
git add: -A=--all -f=--force
git clean: -f=--force
git checkout: -f=--force
rm: -R=-r --recursive=-r --force=-f
curl: -k=--insecure
pip install: -U=--upgrade
jest: --updateSnapshot=-u
pytest: --numprocesses=-n
docker: -f=--force -a=--all
docker compose down: -v=--volumes
kubectl: -A=--all-namespaces -n=--namespace ns=namespace namespaces=namespace pods=pod
""")
# Their long flags have one dash, so `-race` is not `-r -a -c -e`.
_SINGLE_DASH = ("go", "terraform", "tofu", "find", "java", "xcodebuild", "mvn", "ffmpeg", "openssl", "gcc", "clang")
# These run each of the tasks that they are given.
_TASK_RUNNERS = ("make", "mvn", "gradle", "gradlew", "rake")
_LONGEST_CLUSTER = 5
_MESSAGE_FLAGS = ("-m", "-am", "--message", "--title", "--body")
_MOST_DEPTH = 20

# What a mark starts with, unless it is a flag.
THROUGH = "through:"
VARIABLE = "variable:"
SPELLED = "spelled:"
PIPED_INTO = "piped into:"
OPERAND = "operand:"


class Invocation:
    """One program as a command runs it. `words` start with its name, and `written` is how the command spells that.

    `through` has the wrappers and runners that lead to it, and `variables` what is set for it, as `NAME=value`.
    """

    def __init__(self, command: shell.Command, words: list[str], through: list[str], variables: list[str]) -> None:
        self.command = command
        self.written = words[0]
        self.words = [words[0].replace("\\", "/").rpartition("/")[2].removesuffix(".exe"), *words[1:]]
        self.through = through
        self.variables = variables
        self.piped_into = ""

    @cached_property
    def plain_words(self) -> list[str]:
        """The words with the program's usual name, and without redirections and the options before a subcommand."""
        name = _usual_name(self.words[0])
        words = _without_redirections([*name.split(), *self.words[1:]])
        for length in (1, 2):
            start = " ".join(words[:length])
            if start in _GLOBAL_OPTIONS:
                words[length:] = _after_options(words[length:], _GLOBAL_OPTIONS[start])
        return words

    @property
    def program(self) -> str:
        return self.plain_words[0]

    @cached_property
    def operands(self) -> list[tuple[str, bool]]:
        """The words that are no flags, each with whether it follows one, and so may be only that flag's value."""
        words = self.plain_words[1:]
        if self.program in ("npm", *_PACKAGE_MANAGERS) and words[:1] == ["run"] and len(words) > 1:
            words = words[1:]
        found = []
        for before, word in zip(["", *words], words, strict=False):
            if not is_flag(word):
                found.append((self._spellings.get(word, word), is_flag(before) and "=" not in before))
        return found

    @cached_property
    def flags(self) -> list[tuple[list[str], str]]:
        """Each flag as its usual names, of which `-rf` has two, and the word that may be its value."""
        words = self.words[1:]
        found = []
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if word == "--":
                break
            if is_flag(word):
                name, has_value, value = word.partition("=")
                if not has_value and not is_flag(following):
                    value = following
                if name[2:].isdigit():  # As in `-j8`.
                    name, value = name[:2], name[2:]
                found.append((self._flag_names(name), value))
        return found

    @cached_property
    def marks(self) -> set[str]:
        """All that can tell this from another use of its subcommand: flags, operands, variables, wrappers, a pipe."""
        found = {SPELLED + self.written.removeprefix("./"), SPELLED + self.words[0], PIPED_INTO + self.piped_into}
        found.update(THROUGH + name for name in self.through)
        found.update(operand_mark(word) for word, _ in self.operands)
        if self.program == "git":  # `HEAD:main` and `origin/main` are both about main.
            found.update(operand_mark(word.rpartition(":")[2].removeprefix("origin/")) for word, _ in self.operands)
        for assignment in self.variables:
            found.update((VARIABLE + assignment, VARIABLE + assignment.partition("=")[0]))
        for names, value in self.flags:
            # `--config debug` is likely to be `-c debug` too.
            found.update((*names, f"{names[-1]}={value}", f"-{names[-1].lstrip('-')[:1]}={value}"))
        return found

    def operands_after(self, subcommands: list[str]) -> list[tuple[str, bool]] | None:
        """Return the operands that follow these subcommands, or None if it has others."""
        operands = self.operands
        has_tasks = self.program in _TASK_RUNNERS
        at = 0
        for subcommand in subcommands:
            # A flag's value, or another task, may stand before a subcommand.
            while at < len(operands) and operands[at][0].lower() != subcommand and (operands[at][1] or has_tasks):
                at += 1
            if at == len(operands) or operands[at][0].lower() != subcommand:
                return None
            at += 1
        return operands[at:]

    def texts(self) -> list[str]:
        """Return each way to write this as one line. A flag that a message only mentions has lost its dashes."""
        forms = [self.words, [self.written, *self.words[1:]], self.plain_words]
        if self.program in _TASK_RUNNERS:
            forms += [[name, task] for task, _ in self.operands[1:] for name in (self.written, self.program)]
        return list(dict.fromkeys(" ".join(_without_mentioned_flags(words)) for words in forms))

    def rest_of_line(self) -> str:
        """Return the script from this program's name to the end of its line."""
        rest = self.command.rest
        return rest[max(rest.find(self.words[0]), 0) :]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        found = {}
        for length in (1, 2, 3):
            for pair in _SPELLINGS.get(" ".join(self.plain_words[:length]), ()):
                other, _, usual = pair.partition("=")
                found[other] = usual
        return found

    def _flag_names(self, flag: str) -> list[str]:
        letters = flag[1:]
        if letters.isalpha() and len(letters) <= _LONGEST_CLUSTER and self.program not in _SINGLE_DASH:
            names = [f"-{letter}" for letter in letters]
        else:
            # One dash or two are the same to the programs that take a long flag with one.
            names = [f"--{flag.lstrip('-')}" if len(letters) > 1 else flag]
        return [self._spellings.get(name, name) for name in names]


def flag_as_written(program: str, flag: str) -> str:
    """Return a flag's usual name with as many dashes as a program's manual gives it."""
    return flag.replace("--", "-", 1) if program in _SINGLE_DASH else flag


def is_flag(word: str) -> bool:
    return word.startswith("-") and bool(word.strip("-")) and " " not in word.partition("=")[0]


def operand_mark(word: str) -> str:
    """Return the mark of an operand, which is the same for `dist`, `./dist` and `Dist/`."""
    if word.isdecimal():  # A file's mode, as `0777`.
        return OPERAND + word.removeprefix("0")
    return OPERAND + (word.removeprefix("./").rstrip("/") or word).lower()


def invocations(script: str, depth: int = 0) -> list[Invocation]:
    """Return what each command of a script runs: its own program, and then each that this one runs in turn."""
    found: list[Invocation] = []
    previous: list[Invocation] = []
    for command in shell.simple_commands(script):
        own = _unwrapped(command)
        if command.is_piped and own:
            for earlier in previous:
                earlier.piped_into = "sh" if own[-1].program in SHELLS else own[-1].program
        previous = own
        for invocation in own:
            found.append(invocation)
            inner_script = _script_argument(invocation.words)
            if inner_script and depth < _MOST_DEPTH:
                found += invocations(inner_script, depth + 1)
    return found


def _unwrapped(command: shell.Command) -> list[Invocation]:
    """Return the programs of one command, from the outermost in."""
    found: list[Invocation] = []
    words = command.words
    through: list[str] = []
    variables: list[str] = []
    for _ in range(_MOST_DEPTH):
        start = _program_start(words)
        if start >= len(words):
            break
        variables = variables + [word for word in words[:start] if _is_assignment(word)]
        found.append(Invocation(command, words[start:], through, variables))
        wrapper, words = _wrapped(found[-1])
        through = [*through, wrapper]
    return found


def _program_start(words: list[str]) -> int:
    """Return the place after the keywords, assignments and redirections that stand before the program."""
    at = 0
    while at < len(words):
        length = 1 if words[at] in _KEYWORDS or _is_assignment(words[at]) else _redirection_length(words[at])
        if not length:
            break
        at += length
    return at


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _redirection_length(word: str) -> int:
    """Return how many words the redirection that starts with this one has, which is 0 for any other word."""
    operator = word.lstrip("0123456789&")
    if not operator.startswith(("<", ">")):
        return 0
    return 1 if operator.strip("<>") else 2


def _without_redirections(words: list[str]) -> list[str]:
    kept = words[:1]
    at = 1
    while at < len(words):
        length = _redirection_length(words[at])
        if not length:
            kept.append(words[at])
        at += length or 1
    return kept


def _usual_name(program: str) -> str:
    """Return a program's name without a version or an ending, as in `python3.12`, `prisma@latest` and `npm.cmd`."""
    if program.lower().endswith(_WINDOWS_ENDINGS):
        program = program.lower().rpartition(".")[0]
    name = program.partition("@")[0].removesuffix(".sh").strip() or "@"
    if name.rstrip("0123456789.") in ("python", "pip"):
        return name.rstrip("0123456789.")
    return _SAME_PROGRAM.get(name, name)


def _after_options(words: list[str], take_values: list[str]) -> list[str]:
    """Return the words from the first that is neither an option nor an option's value."""
    at = 0
    while at < len(words) and words[at].startswith(("-", "+")):
        at += 2 if words[at] in take_values else 1
    return words[at:]


def _script_argument(words: list[str]) -> str | None:
    """Return the script that `eval`, `ssh`, `sh -c` or `pwsh -Command` is given, or None for any other command."""
    if words[0] == "eval":
        return " ".join(words[1:])
    if words[0] == "ssh" and " " in words[-1]:
        return words[-1]
    if words[0] in WINDOWS_SHELLS:
        options = [at for at, word in enumerate(words) if word.lower() in WINDOWS_SHELLS[words[0]]]
        return " ".join(words[options[0] + 1 :]) if options else None
    if words[0] not in SHELLS:
        return None
    for at, word in enumerate(words[:-1]):
        if word.startswith("-") and word[1:].isalpha() and "c" in word:
            return words[at + 1]
    return None


def _wrapped(invocation: Invocation) -> tuple[str, list[str]]:
    """Return the name of a wrapper or a runner and the words of what it runs, or no words for any other program."""
    program = invocation.program
    if program in SHELLS:
        return program, [] if _script_argument(invocation.words) else _after_options(invocation.words[1:], ["-o"])
    if program in WINDOWS_SHELLS and not _script_argument(invocation.words):
        scripts = [at for at, word in enumerate(invocation.words) if word.lower().endswith(".ps1")]
        return program, invocation.words[scripts[0] :] if scripts and scripts[0] else []
    if program in _WRAPPERS:
        return program, _run_by(program, invocation.words[1:], _WRAPPERS[program])
    words = invocation.plain_words
    if program == "find" and "-exec" in words:
        return program, words[words.index("-exec") + 1 :]
    for length in (3, 2, 1):
        name = " ".join(words[:length])
        if name == "yarn workspace":  # What follows the workspace's name is any command of yarn's.
            return name, ["yarn", *words[3:]]
        if name in _RUNNERS:
            return name, _run_by(name, words[length:], _RUNNERS[name])
    if program in _INTERPRETERS and not {"-c", "-e", "-r"}.intersection(words[1:2]):
        return program, _after_options(words[1:], ["-W", "-X", "-d"])
    if program in _PACKAGE_MANAGERS and words[1:] and words[1] not in _OWN_SUBCOMMANDS.split():
        return program, words[1:]
    return program, []


def _run_by(wrapper: str, arguments: list[str], take_values: list[str]) -> list[str]:
    words = _after_options(arguments, take_values)
    if wrapper.startswith(_WITH_TARGET):
        return _after_options(words[1:], take_values)
    return words


def _without_mentioned_flags(words: list[str]) -> list[str]:
    if words[0] not in ("git", "gh"):
        return words
    kept = words[:1]
    for before, word in pairwise(words):
        flag, equals, text = word.partition("=")
        if before in _MESSAGE_FLAGS:
            kept.append(_without_dashes(word))
        elif flag in _MESSAGE_FLAGS:
            kept.append(flag + equals + _without_dashes(text))
        else:
            kept.append(word)
    return kept


def _without_dashes(message: str) -> str:
    return " ".join(word.lstrip("-") if is_flag(word) else word for word in message.replace("`-", "` -").split(" "))
