"""Following a session, step by step, for the moments that teach something.

There are two: the person overrules the agent, which `prompts.py` drafts, and a command fails for how it was called
and a variant of it then works, which is drafted here.
"""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from memfiles.hosts import transcripts
from memfiles.hosts.transcripts import Step
from memfiles.learn.prompts import draft_from_prompt
from memfiles.notes.markdown import code_span
from memfiles.repo import shell
from memfiles.store import drafts
from memfiles.store.drafts import Draft

# How much of a session is held in mind.
_MOST_ACTIONS = 30
_MOST_FAILURES = 4
_ACTION_CHARACTERS = 4000

_COMMAND_CHARACTERS = 200
_ERROR_LINE_CHARACTERS = 500
_SHOWN_ERROR_CHARACTERS = 160
_CONFIDENCE = 0.6
# Two words that are this alike are one word and its typo.
_TYPO_LIKENESS = 0.8

# These only look around. Their failing teaches nothing, and their working changes nothing.
_LOOKING = re.compile(
    r"(?:cd|ls|cat|head|tail|grep|rg|find|fd|which|type|command -v|pwd|echo|wc|stat|file|tree|test|diff|env|printenv"
    r"|jq|sed -n|git (?:status|diff|log|show|grep|ls-files))(?: |$)"
)
_HELP_OPTIONS = frozenset(("--help", "-h", "--version"))
# The error has to blame the call. A failed assertion blames the code, and a timeout the network.
_MISCALLED = re.compile(
    r"""(?ix) command\ not\ found | :\ not\ found$ | is\ not\ recognized | no\ module\ named | cannot\ find\ module
    | (?:unknown|unrecognized|invalid|unexpected|illegal|no\ such)\ (?:option|argument|flag|command|subcommand|choice)
    | missing\ script | no\ rule\ to\ make | no\ makefile | externally.managed | permission\ denied
    | (?:is\ not|must\ be)\ (?:set|configured|run) | environment\ variable | (?:is|are)\ required | requires\ \w
    | (?:could\ not|couldn't|cannot|can't)\ (?:find|read|locate)\b.*\.(?:json|toml|ya?ml|mod|xml) | ERESOLVE
    | no\ configuration\ file | unsupported\ (?:engine|url|protocol) | \buse\ \S+(?:\ \S+)?\ instead
    | build\ constraints\ exclude | not\ a\ \w+\ command | KeyError:\ '(?-i:[A-Z_]+)'
    """
)
# These hide a failure, or get round a check that someone put there on purpose.
_BYPASSING = re.compile(
    r"[|;]|&$|--no-verify|--force|--insecure|--break-system-packages|--ignore|--deselect|--skip|--dry-run"
    r"|\bsudo\b|\bSKIP=|\bHUSKY=|hooksPath|memfiles"
)
_INSTALLING = re.compile(r"(?:install|add|i|get|sync)\b")
# Programs that prepare the way for a command, and are no variant of it.
_PREPARING = ("rm", "mv", "cp", "chmod", "mkdir", "touch", "git")
# Programs with a sibling one letter away.
_NO_TYPOS = ("npm", "npx", "pnpm", "python", "pip", "gradle", "mvn", "uv", "bun", "make", "sed")
_HOME_FOLDER = re.compile(r"(?<![\w./])/(?:home|Users)/[\w.-]+/")


def mistakes(transcript: transcripts.Transcript, root: str, warn: Callable[[str], None]) -> Iterator[Draft]:
    """Yield the drafts from one session. `root` is the work tree in which it ran."""
    steps = (_portable(step, root, transcript.folder) for step in transcripts.steps(transcript, warn))
    for key, content in _follow(steps):
        yield Draft(key, replace(content, source=f"transcript:{transcript.host}"))


def _follow(steps: Iterable[Step]) -> Iterator[Draft]:
    """Yield a draft for each prompt that overrules the agent, and for each variant that works."""
    actions: deque[Step] = deque(maxlen=_MOST_ACTIONS)
    failures: deque[Step] = deque(maxlen=_MOST_FAILURES)
    # Held until the turn is over, since the agent may record the correction itself.
    pending: Draft | None = None
    for step in steps:
        if step.kind == "prompt":
            if pending:
                yield pending
            pending = draft_from_prompt(step.text, list(actions))
            actions.clear()
        elif step.kind == "recorded":
            pending = None
        elif _is_action(step, actions):
            actions.append(step._replace(text=step.text[:_ACTION_CHARACTERS], output=""))

        if step.kind == "failed":
            failures.append(step)
        elif failures and _may_change_something(step):
            variant = _first_variant(failures, step)
            if variant:
                yield variant
            # Whatever works from here on may work because of this step.
            failures.clear()
    if pending:
        yield pending


def _is_action(step: Step, earlier: deque[Step]) -> bool:
    """Whether the next prompt may be about this step. After a rejection it is about that, whatever the agent says."""
    if step.kind == "said" and earlier:
        return earlier[-1].kind != "rejected"
    return step.kind != "unknown"


def _may_change_something(step: Step) -> bool:
    if step.kind == "command":
        return not _only_looks(step.text)
    return step.kind != "said"


def _only_looks(script: str) -> bool:
    return all(map(_is_looking, shell.simple_commands(script)))


def _is_looking(command: shell.Command) -> bool:
    """Whether a command only looks around. With a here-document, `cat` is how an agent writes a file."""
    if command.has_document:
        return False
    asks_for_help = not _HELP_OPTIONS.isdisjoint(command.words[1:])
    return asks_for_help or bool(_LOOKING.match(" ".join(command.words)))


def _first_variant(failures: Iterable[Step], step: Step) -> Draft | None:
    """Return a draft for the first failure that this step mends. The next agent would make that attempt too."""
    if step.kind != "command":
        return None
    for failed in failures:
        error = _error_of_call(failed.output)
        before = _without_redirection(failed.text)
        after = _without_redirection(step.text)
        if error and _is_variant(before, after):
            return _draft(before, error, after)
    return None


def _without_redirection(script: str) -> str:
    return script.replace(" 2>&1", "").strip()


def _error_of_call(output: str) -> str | None:
    """Return the first line that blames how a command was called. What we refused ourselves is in a note already."""
    if "memfiles" in output:
        return None
    for line in output.splitlines():
        if _MISCALLED.search(line[:_ERROR_LINE_CHARACTERS].strip()):
            return line
    return None


def _is_variant(before: str, after: str) -> bool:
    """Whether `after` is another way to do what `before` tried, and one that is worth teaching."""
    for script in (before, after):
        if "\n" in script or len(script) > _COMMAND_CHARACTERS or _only_looks(script):
            return False
    if _BYPASSING.search(after):
        return False
    old = _words(before)
    new = _words(after)
    if not old or not new or old == new:
        return False
    return _has_same_purpose(old, new) and not _is_typo(old, new)


def _words(script: str) -> list[str]:
    """Return the words of a script's commands in one row. Those of a substitution count only if it has no others."""
    commands = shell.simple_commands(drafts.clean_for_key(script))
    outermost = [command for command in commands if not command.subshells]
    words = []
    for command in outermost or commands:
        words += command.words
    return words


def _has_same_purpose(old: list[str], new: list[str]) -> bool:
    """Whether what the first was run on is still there, and the second doesn't just supply what was missing."""
    if _installs(new) and not _installs(old):
        return False
    if new[0] in _PREPARING and new[0] != old[0]:
        return False
    operands = list(filter(_is_operand, old))
    if not operands:
        return False
    target = os.path.basename(operands[-1].rstrip("/"))
    return bool(target) and any(target in word for word in new)


def _is_operand(word: str) -> bool:
    """Whether a word is no option or setting. A quoted message is one, whatever it starts with."""
    is_setting = word.startswith("-") or "=" in word
    return " " in word or not is_setting


def _installs(words: list[str]) -> bool:
    return any(map(_INSTALLING.match, words[1:]))


def _is_typo(old: list[str], new: list[str]) -> bool:
    """Whether two commands differ only in the spelling of one word."""
    if len(old) != len(new):
        return False
    changed = [(wrong, right) for wrong, right in zip(old, new, strict=True) if wrong != right]
    if len(changed) != 1:
        return False
    wrong, right = changed[0]
    adds_folder = "/" in right and os.path.basename(right) == wrong
    if wrong in _NO_TYPOS or adds_folder:
        return False
    if sorted(wrong) == sorted(right):
        return True
    return SequenceMatcher(None, wrong, right).ratio() >= _TYPO_LIKENESS


def _draft(before: str, error: str, after: str) -> Draft:
    """Return the draft which says to run `after` instead of `before`."""
    wrong, right = _without_shared_operands(before, after)
    advice = f"Run {code_span(right)} instead of {code_span(wrong)}"
    shown_error = drafts.shortened(error, _SHOWN_ERROR_CHARACTERS)
    return drafts.draft(
        f"ran {_quoted_for_key(right)} {_quoted_for_key(wrong)}",
        advice,
        tried=f"Running {code_span(before)}.",
        why=f"It fails with {code_span(shown_error)}.",
        fix=f"{advice}.",
        evidence={"This failed": code_span(before), "With": error, "Then this worked": code_span(after)},
        confidence=_CONFIDENCE,
    )


def _without_shared_operands(before: str, after: str) -> tuple[str, str]:
    """Return two commands without the operands that end both, since the lesson is the same on any file.

    The results make the draft's key, which is a stored format. So they are cut at spaces, even inside quotes, and
    not where the shell reader would cut them.
    """
    old = drafts.clean_for_key(before).split()
    new = drafts.clean_for_key(after).split()
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1] and _ends_in_operand(old):
        old.pop()
        new.pop()
    return " ".join(old), " ".join(new)


def _ends_in_operand(words: list[str]) -> bool:
    """Whether the last word is what a command was run on. In `npm run build` it is part of the command."""
    if words[-2] in ("run", "exec", "-m"):
        return False
    is_option_or_path = bool(re.search(r"^-|[./]", words[-1]))
    return len(words) > 2 or is_option_or_path


def _quoted_for_key(command: str) -> str:
    """Return a command as stored keys have it. `code_span` differs where a command has two backticks in a row."""
    return f"`` {command} ``" if "`" in command else f"`{command}`"


def _portable(step: Step, root: str, folder: str) -> Step:
    """Return a step without this machine's paths, which mean nothing to a teammate."""
    return Step(
        kind=step.kind,
        text=_portable_text(step.text, root),
        output=_portable_text(step.output, root),
        file=_portable_file(step.file, root, folder),
    )


def _portable_text(text: str, root: str) -> str:
    """Return a command, an error or a prompt with paths from the root or from `~`. Keys are made of the result."""
    if len(root) > 1 and root in text:
        text = re.sub(rf"cd [\"']?{re.escape(root)}/?[\"']? && ", "", text)
        text = text.replace(f"{root}/", "")
        text = re.sub(rf"{re.escape(root)}(?![\w.-])", ".", text)
    if "/" in text:
        text = _HOME_FOLDER.sub("~/", text)
    return text


def _portable_file(file: str, root: str, folder: str) -> str:
    """Return a file's path from the root, or the empty text if it is outside. It may be given from `folder`."""
    if not file:
        return ""
    path = os.path.normpath(os.path.join(folder, file)).replace(os.sep, "/")
    path = path.removeprefix(root.replace(os.sep, "/") + "/")
    is_outside = os.path.isabs(path) or path.startswith("..")
    return "" if is_outside else path
