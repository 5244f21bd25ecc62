"""Following a session, step by step, for the moments that teach something."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from memfiles.hosts import transcripts as reading
from memfiles.hosts.transcripts import Step
from memfiles.learn.prompts import overruled
from memfiles.store import drafts
from memfiles.store.drafts import Draft

# A command that failed for how it was called, and the variant of it that then worked.


_COMMAND_CHARACTERS = 200
_CONFIDENCE = 0.6

# These only look around. Their failing teaches nothing, and their working changes nothing.
_LOOKING = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|fd|which|type|command -v|pwd|echo|wc|stat|file|tree|test|diff|env|printenv|jq"
    r"|sed -n|git (?:status|diff|log|show|grep|ls-files))(?: |$)|.* (?:--help|-h|--version)(?: |$)"
)
# The error has to blame the call. A failed assertion blames the code, and a timeout the weather.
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
_CHEATING = re.compile(
    r"[|;]|&$|--no-verify|--force|--insecure|--break-system-packages|--ignore|--deselect|--skip|--dry-run"
    r"|\bsudo\b|\bSKIP=|\bHUSKY=|hooksPath|memfiles"
)
_INSTALLING = re.compile(r" (?:install|add|i|get|sync)\b")
# Programs with a sibling one letter away.
_NO_TYPOS = ("npm", "npx", "pnpm", "python", "pip", "gradle", "mvn", "uv", "bun", "make", "sed")


def only_looks(command: str) -> bool:
    parts = [part.strip() for part in re.split(r"&&|\|\||[;|\n]", command)]
    return all(_LOOKING.match(part) or part.startswith("cd ") for part in parts if part)


def variant(failed: Step, worked: Step) -> Draft | None:
    before, after = (step.text.replace(" 2>&1", "").strip() for step in (failed, worked))
    error = next((line for line in failed.output.splitlines() if _MISCALLED.search(line[:500].strip())), None)
    if not error or "memfiles" in failed.output or "\n" in before + after or _CHEATING.search(after):
        return None
    if max(len(before), len(after)) > _COMMAND_CHARACTERS or only_looks(before) or only_looks(after):
        return None
    old, new = drafts.clean(before).split(), drafts.clean(after).split()
    if old == new or _is_typo(old, new) or not _same_purpose(old, new):
        return None
    # The lesson is the same whatever file it was learned on.
    while min(len(old), len(new)) > 1 and old[-1] == new[-1] and _is_operand(old):
        old, new = old[:-1], new[:-1]
    wrong, right = drafts.code(" ".join(old)), drafts.code(" ".join(new))
    return drafts.draft(
        f"ran {right} {wrong}",
        f"Run {right} instead of {wrong}",
        tried=f"Running {drafts.code(before)}.",
        why=f"It fails with {drafts.code(drafts.shortened(error, 160))}.",
        fix=f"Run {right} instead of {wrong}.",
        evidence={"This failed": drafts.code(before), "With": error, "Then this worked": drafts.code(after)},
        confidence=_CONFIDENCE,
    )


def _is_operand(words: list[str]) -> bool:
    """Whether the last word is what a command was run on. In `npm run build` it is part of the command."""
    return words[-2] not in ("run", "exec", "-m") and (len(words) > 2 or bool(re.search(r"^-|[./]", words[-1])))


def _is_typo(old: list[str], new: list[str]) -> bool:
    changed = [pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
    if len(old) != len(new) or len(changed) != 1:
        return False
    wrong, right = changed[0]
    if wrong in _NO_TYPOS or ("/" in right and os.path.basename(right) == wrong):
        return False
    return sorted(wrong) == sorted(right) or SequenceMatcher(None, wrong, right).ratio() >= 0.8


def _same_purpose(old: list[str], new: list[str]) -> bool:
    """What the first was run on is still there, and the second doesn't just install what was missing."""
    operands = [word for word in old if not word.startswith("-") and "=" not in word]
    subject = os.path.basename(operands[-1].rstrip("/")) if operands else ""
    installs = [bool(_INSTALLING.search(" ".join(words))) for words in (old, new)]
    tidies = new[0] in ("rm", "mv", "cp", "chmod", "mkdir", "touch", "git") and new[0] != old[0]
    return bool(subject) and any(subject in word for word in new) and installs[0] >= installs[1] and not tidies


_ACTIONS = 30
_FAILURES = 4


def mistakes(transcript: reading.Transcript, root: str, warn: Callable[[str], None]) -> Iterator[Draft]:
    """`root` is the work tree in which the session ran."""
    steps = (_portable(step, root, transcript.folder) for step in reading.steps(transcript, warn))
    for key, content in _follow(steps):
        yield Draft(key, replace(content, source=f"transcript:{transcript.host}"))


def _follow(steps: Iterator[Step]) -> Iterator[Draft]:
    actions: deque[Step] = deque(maxlen=_ACTIONS)
    failures: deque[Step] = deque(maxlen=_FAILURES)
    # Held until the turn is over, since the agent may record the correction itself.
    pending: Draft | None = None
    for step in steps:
        if step.kind == "prompt":
            yield from filter(None, [pending])
            pending = overruled(step.text, list(actions))
            actions.clear()
        elif step.kind == "recorded":
            pending = None
        elif step.kind != "unknown" and not (step.kind == "said" and actions and actions[-1].kind == "rejected"):
            actions.append(step._replace(text=step.text[:4000], output=""))
        if step.kind == "failed":
            failures.append(step)
        elif step.kind != "said" and not (step.kind == "command" and only_looks(step.text)):
            if step.kind == "command":
                # The first attempt is the one that the next agent would make too.
                yield from [draft for failed in failures if (draft := variant(failed, step))][:1]
            # Whatever works from here on may work because of this step.
            failures.clear()
    yield from filter(None, [pending])


def _portable(step: Step, root: str, folder: str) -> Step:
    """Without this machine's paths, which mean nothing to a teammate."""

    def local(text: str) -> str:
        if len(root) > 1 and root in text:
            text = re.sub(rf"cd [\"']?{re.escape(root)}/?[\"']? && ", "", text).replace(f"{root}/", "")
            text = re.sub(rf"{re.escape(root)}(?![\w.-])", ".", text)
        return re.sub(r"(?<![\w./])/(?:home|Users)/[\w.-]+/", "~/", text) if "/" in text else text

    file = os.path.normpath(os.path.join(folder, step.file)).replace(os.sep, "/") if step.file else ""
    file = file.removeprefix(f"{root.replace(os.sep, '/')}/")
    outside = os.path.isabs(file) or file.startswith("..")
    return Step(step.kind, local(step.text), local(step.output), "" if outside else file)
