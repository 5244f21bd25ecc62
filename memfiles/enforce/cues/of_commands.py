"""From a command that a note speaks against, and those that it speaks for, to cues."""

import re
from collections.abc import Sequence

from memfiles.enforce import cues
from memfiles.enforce.cues import Cue
from memfiles.enforce.cues import vocabulary as known
from memfiles.repo import programs
from memfiles.repo.programs import Invocation, is_flag

_PROGRAM = re.compile(r"[\w./-]*[a-z][\w./@-]*")
_SUBCOMMAND = re.compile(r"[a-z][a-z\d:_-]*")
_PLACEHOLDER = re.compile(r"[<{\[$].*|\.{3}|…|[A-Z]+_\w+|(?i:[xyn]|foo|bar|pkg|package|name|file|path|url|branch|id|)")
_CODE_SIGNS = re.compile(r"[\w\]]\(|^\S+ [:=!]?=|[;{]$|=>")
_MOST_SUBCOMMANDS = 3
# Stands for the program of a flag that is named alone.
_ANY_PROGRAM = "any-program"


def is_command(text: str) -> bool:
    """Whether a phrase is a shell command, or flags of one."""
    words = [word for word in text.removeprefix("$ ").split() if not re.match(r"[A-Z_]+=", word)]
    if not words or words[1:2] in (["="], [":="]) or (_CODE_SIGNS.search(text) and words[0] not in known.PROGRAMS):
        return False
    if is_flag(words[0]) or words[0] in known.PROGRAMS | known.PROGRAMS_OR_WORDS - known.CODE_WORDS:
        return True
    is_script = words[0].startswith(("./", "bin/", "scripts/")) or words[0].endswith(".sh")
    if len(words) == 1 or words[0] in known.KEYWORDS or not _PROGRAM.fullmatch(words[0]):
        return is_script
    is_operator = words[1] in ("instanceof", "as", "is", "in")
    return is_script or is_flag(words[1]) or (bool(_SUBCOMMAND.fullmatch(words[1])) and not is_operator)


def may_be_code(command: str) -> bool:
    """Whether a command is only a few plain words with no well-known program, as `using namespace` is."""
    words = command.split()
    return len(words) > 1 and all(map(str.isalpha, words)) and words[0] not in known.PROGRAMS | known.PROGRAMS_OR_WORDS


def is_flags(text: str) -> bool:
    """Whether a phrase is flags with no program before them."""
    return is_flag(text.partition(" ")[0])


def read(text: str) -> list[Invocation]:
    """Return the innermost program of each command of a phrase, but for those that only take another's output."""
    script = re.sub(r"<([\w -]+)>", "$PLACEHOLDER", text.removeprefix("$ "))
    if is_flags(script):
        script = f"{_ANY_PROGRAM} {script}"
    innermost = {}
    for invocation in programs.invocations(script):
        is_runner_of_script = invocation.through[-1:] in (["pnpm"], ["yarn"], ["bun"])
        if not invocation.command.is_piped and not (is_runner_of_script and invocation.program not in known.PROGRAMS):
            innermost[invocation.command] = invocation
    return [invocation for invocation in innermost.values() if invocation.program != "cd"]


def cues_against(text: str, fixes: Sequence[str], *, is_ban: bool, named: str = "") -> list[Cue]:
    """Return the cues for a mistaken command, none of which matches a command among the `fixes`.

    A ban means all that it spells out. In a story of a mistake, most of a command is only that day's detail, but for
    what the fix does otherwise, or what is `named` again elsewhere in the note.
    """
    right = [invocation for fix in fixes for invocation in read(fix)]
    found = []
    for wrong in read(text):
        for cue in _cues_of(wrong, right, is_ban, named):
            cue.text = _shown(cue, wrong)
            cue.instead = [[other.program, *_subcommands(other)] for other in right if other.program != _ANY_PROGRAM]
            if not any(cue.matches_command(invocation) for invocation in right):
                found.append(cue)
    return found


def cues_for_setting(text: str) -> list[Cue]:
    """Return the cue for `HUSKY=0` or `StrictHostKeyChecking=no` in any command, and none for any other text."""
    if not re.fullmatch(r"[A-Z]\w{3,}=[\w.-]+", text):
        return []
    marks = (programs.VARIABLE + text, programs.operand_mark(text))
    return [Cue(cues.COMMAND, [""], text, needs=[mark]) for mark in marks]


def cue_for_lack(text: str, lacking: Sequence[str]) -> list[Cue]:
    """Return the cue for a command that is run without the flags or the variables that it must have."""
    found = []
    for command in read(text)[:1]:
        scripts = [f"{command.program} {flags}" if is_flags(flags) else flags for flags in lacking]
        wholes = [whole for script in scripts for whole in read(script)]
        unless = [name for whole in wholes for name in _flag_names(whole)]
        unless = unless or [programs.THROUGH + name for whole in wholes for name in whole.through if " " in name]
        if unless and command.program != _ANY_PROGRAM:
            cue = Cue(cues.COMMAND, [command.program, *_subcommands(command)], "", unless=unless)
            cue.text = _shown(cue, command)
            found.append(cue)
    return found


def cue_for_runner(text: str, runner: str) -> list[Cue]:
    """Return the cue for a command that is not run through a runner, such as "uv" or "bundle exec"."""
    names = [name for name in programs.RUNNER_NAMES if f"{name} ".startswith(f"{runner.split()[0]} ")]
    # What an unknown runner runs is never seen, so it can't match either.
    unless = [programs.THROUGH + name for name in names or [runner]]
    return [Cue(cues.COMMAND, [command.program, *_subcommands(command)], text, unless=unless) for command in read(text)]


def _cues_of(wrong: Invocation, right: list[Invocation], is_ban: bool, named: str) -> list[Cue]:
    subcommands = _subcommands(wrong)
    parts = ["" if wrong.program == _ANY_PROGRAM else wrong.program, *subcommands]
    if any(other.program == wrong.program and other.words[0] != wrong.words[0] for other in right):
        # The mistake is the program's other name, as `docker-compose` is, whatever it is asked to do.
        return [Cue(cues.COMMAND, parts[:1], "", needs=[programs.SPELLED + wrong.words[0]])]
    alike = [other for other in right if Cue(cues.COMMAND, parts, "").matches_command(other)]
    # A fix may give flags by themselves, or after the program with no subcommand.
    lone_flags = [
        other for other in right if other.program in (_ANY_PROGRAM, wrong.program) and not _subcommands(other)
    ]
    setting = _setting(wrong, alike)
    flags = _wrong_flags(wrong, alike + lone_flags)
    # Where the fix is to run it through something, what it was run on is not the mistake.
    lacks_runner = any(other.through != wrong.through for other in alike)
    operands = [] if lacks_runner else _wrong_operands(wrong, subcommands, alike)
    if is_ban:
        choices = [[mark for flag in flags for mark in flag] + operands]
    elif flags:
        choices = _likeliest(flags, named)
    elif lone_flags and not alike:
        choices = [[]]
    elif alike or _is_everyday(parts) or not subcommands:
        choices = [operands]
    else:
        choices = [[mark for mark in operands if _is_named(mark.removeprefix(programs.OPERAND), named)]]
    if choices != [[]] or setting:
        unless = [name for other in lone_flags if parts[0] for name in _flag_names(other) if name not in wrong.marks]
        # A short flag means something else to each program.
        choices = [needs for needs in choices if parts[0] or any(mark.startswith("--") for mark in needs)]
        return [Cue(cues.COMMAND, parts, "", needs=needs + setting, unless=unless) for needs in choices]
    unless = _additions(wrong, alike + lone_flags, len(subcommands))
    # "Put bundle exec in front" names the runner by itself.
    runners = [name for name in programs.RUNNER_NAMES if " " in name and _is_named(name, named)]
    if not any(other.through for other in right):
        unless += [programs.THROUGH + name for name in runners if name not in wrong.through]
    if parts in ([""], ["git"]) or not (
        unless or is_ban or _has_other_command(wrong, right) or not _is_everyday(parts)
    ):
        return []
    return [Cue(cues.COMMAND, parts, "", unless=unless)]


def _subcommands(invocation: Invocation) -> list[str]:
    """Return the operands that say what a program is to do, and not what it is to do that to."""
    if invocation.program in known.WITHOUT_SUBCOMMANDS | {_ANY_PROGRAM}:
        return []
    words = []
    for word, follows_flag in invocation.operands[:_MOST_SUBCOMMANDS]:
        if follows_flag or not _SUBCOMMAND.fullmatch(word) or _PLACEHOLDER.fullmatch(word):
            break
        words.append(word)
    verbs = [at for at, word in enumerate(words) if word in known.SUBCOMMANDS]
    if not verbs:
        return words[:2]
    end = verbs[0] + 1
    while end in verbs or (end < len(words) and words[end - 1] == "run"):
        end += 1
    return words[:end]


def is_everyday(cue: Cue) -> bool:
    """Whether a cue is for every use of a program, or of a subcommand that is run all day."""
    return _is_everyday(cue.parts) and not cue.needs and not cue.unless


def _is_everyday(parts: list[str]) -> bool:
    return len(parts) == 1 or (parts[-1] in known.EVERYDAY and len(parts) == 2)


def _has_other_command(wrong: Invocation, right: list[Invocation]) -> bool:
    """Whether the fix runs something in place of a command."""
    return any(other.program != _ANY_PROGRAM and other.plain_words != wrong.plain_words for other in right)


def _setting(wrong: Invocation, alike: list[Invocation]) -> list[str]:
    """Return the marks for how a command is run, where that is the mistake: with sudo, a variable or a pipe."""
    marks = [programs.VARIABLE + assignment for assignment in wrong.variables]
    marks += [programs.THROUGH + name for name in wrong.through if alike or name == "sudo"]
    if wrong.piped_into == "sh":
        marks.append(programs.PIPED_INTO + wrong.piped_into)
    return [mark for mark in marks if not any(mark in other.marks for other in alike)]


def _wrong_flags(wrong: Invocation, right: list[Invocation]) -> list[list[str]]:
    """Return the marks of each flag that the fix doesn't have too. A value counts if it is one of few."""
    found = []
    for names, value in wrong.flags:
        last = names[-1]
        with_value = f"{last}={value}"
        is_given_otherwise = any(last in other.marks for other in right)
        is_switch = len(names) > 1 or last in known.SWITCHES or last.startswith(known.RECKLESS)
        is_choice = re.fullmatch(
            r"[\w.:-]+" if is_given_otherwise else r"[\w-]+", value
        ) and not _PLACEHOLDER.fullmatch(value)
        is_attached = any(word.endswith(f"={value}") for word in wrong.words)
        counts = is_choice and (is_attached or not is_switch or (is_given_otherwise and len(names) == 1))
        marks = [*names[:-1], with_value if counts else last]
        if not any(other.marks.issuperset(marks) for other in right):
            found.append(marks)
    return found


def _wrong_operands(wrong: Invocation, subcommands: list[str], alike: list[Invocation]) -> list[str]:
    """Return the marks of the operands that are no placeholders, and that the fix doesn't have too."""
    marks = []
    for word, _ in wrong.operands[len(subcommands) :]:
        is_value = any(value == word and names[-1] not in known.SWITCHES for names, value in wrong.flags)
        if not _PLACEHOLDER.fullmatch(word) and not is_value and word not in ("origin", "--") and "://" not in word:
            marks.append(programs.operand_mark(word))
    return [mark for mark in marks if not any(mark in other.marks for other in alike)]


def _likeliest(flags: list[list[str]], named: str) -> list[list[str]]:
    """Return the flags of which each is the mistake by itself, or else all of them as one."""
    mentioned = [marks for marks in flags if _is_named(marks[-1].partition("=")[0], named)]
    reckless = [marks for marks in flags if any(mark.startswith(known.RECKLESS) for mark in marks)]
    return mentioned or reckless or [[mark for marks in flags for mark in marks]]


def _is_named(word: str, text: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))


def _additions(wrong: Invocation, right: list[Invocation], subcommand_count: int) -> list[str]:
    """Return the marks by which the fix runs the same command in a better way."""
    marks = []
    for other in right:
        added = _flag_names(other)
        added += [programs.THROUGH + name for name in other.through]
        added += [programs.VARIABLE + assignment.partition("=")[0] for assignment in other.variables]
        if other.program != _ANY_PROGRAM:
            added.append(programs.SPELLED + other.written.removeprefix("./"))
            operands = [word for word, follows_flag in other.operands[subcommand_count:] if not follows_flag]
            for word in operands[:1]:
                added.append(programs.operand_mark(word) if word in known.SUBCOMMANDS else cues.ANY_OPERAND)
        marks += [mark for mark in added if mark not in wrong.marks]
    return list(dict.fromkeys(marks))


def _flag_names(invocation: Invocation) -> list[str]:
    return [name for names, _ in invocation.flags for name in names]


def _shown(cue: Cue, wrong: Invocation) -> str:
    """Return a cue as the command that it stands for."""
    before = []
    after = []
    for mark in cue.needs:
        kind, _, text = mark.partition(":")
        if mark.startswith((programs.THROUGH, programs.VARIABLE)):
            before.append(text)
        elif mark.startswith(programs.PIPED_INTO):
            after.append(f"| {text}")
        elif not mark.startswith(programs.SPELLED):
            after.append(programs.flag_as_written(wrong.program, mark) if is_flag(kind) else text)
    program = wrong.written if cue.parts[0] else ""
    subcommands = [word for word in cue.parts[1:] if not program.endswith(f"-{word}")]
    if wrong.plain_words[1:2] == ["run"] and subcommands and "run" not in subcommands:
        subcommands.insert(0, "run")
    return " ".join(filter(None, [*before, program, *subcommands, *after]))
