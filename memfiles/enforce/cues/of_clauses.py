"""From one clause to cues: for what it is against, or for the absence of what it insists on."""

import re

from memfiles.enforce import cues
from memfiles.enforce.cues import Cue, of_code, of_commands, sections
from memfiles.enforce.cues import vocabulary as known
from memfiles.enforce.cues.clauses import AGAINST, Clause, Phrase
from memfiles.enforce.cues.phrases import is_path
from memfiles.enforce.cues.sections import Fixes
from memfiles.repo import patterns

_LONGEST_PHRASE = 600
_INSISTING = ("always", "must", "need", "needs", "require", "requires")
_THROUGH = ("through", "thru", "via")
_BY_HAND = ("hand", "manually", "directly", "hand-edit", "hand-edited")


def against(clause: Clause, fixes: Fixes, *, is_ban: bool) -> list[Cue]:
    """Return the cues for what a clause is against. A ban means all that it says, and a Tried is one day's example."""
    missing = [phrase.text for phrase in clause.phrases if phrase.is_missing]
    present = [phrase for phrase in clause.phrases if not phrase.is_missing]
    if present and _is_edited_file(present[0], clause):
        return [_file_cue(phrase.text) for phrase in _first_and_listed(present)]
    commands = [phrase for phrase in present if of_commands.is_command(phrase.text)]
    if missing and commands:
        return of_commands.cue_for_lack(commands[0].text, missing)
    if clause.phrases and clause.phrases[0].is_missing:
        return []
    flags = [phrase for phrase in commands if of_commands.is_flags(phrase.text)]
    if 0 < len(flags) < len(commands):
        return [cue for text in sections.with_flags_joined(commands) for cue in of_text(text, fixes, is_ban=is_ban)]
    named = [phrase for phrase in present if phrase in commands or not is_path(phrase.text)]
    targets = _targets(named, is_ban)
    others = named[named.index(targets[-1]) + 1 :] if targets else []
    found = []
    for target in targets:
        for cue in of_text(_with_program(target.text, fixes), fixes, is_ban=is_ban):
            if cue.kind != cues.COMMAND:
                _narrow(cue, others if is_ban else [], missing or _word_after_without(clause))
                cue.is_firm = not others and _is_that_very_name(cue, target) and (clause.is_order or not is_ban)
            if cue.kind != cues.COMMAND or _is_meant(cue, clause, is_ban):
                found.append(cue)
    return found


def of_text(text: str, fixes: Fixes, *, is_ban: bool, is_whole_example: bool = False) -> list[Cue]:
    """Return the cues for one mistaken command, or piece of code."""
    text = text.strip()[:_LONGEST_PHRASE]
    is_fragment = any(text.count(opening) < text.count(closing) for opening, closing in ("()", "[]", "{}"))
    if not text or is_fragment:
        return []
    if of_commands.is_command(text):
        found = of_commands.cues_against(text, fixes.commands, is_ban=is_ban, named=fixes.prose)
        return found + (of_code.cues_against(text, fixes.code) if is_ban and of_commands.may_be_code(text) else [])
    if text.startswith("%"):
        return _of_format_verb(text, fixes)
    found = of_code.cues_against(text, fixes.code, prose=fixes.prose, is_whole_example=is_whole_example)
    if of_code.is_one_name(text):
        for cue in found:
            cue.unless += [argument for argument in fixes.arguments if argument not in text]
    if text.isalpha() and text.islower() and fixes.commands and text not in known.CODE_WORDS:
        # Beside a fix that is a command, a lone word may be a program.
        found += of_commands.cues_against(text, fixes.commands, is_ban=True)
    return found + of_commands.cues_for_setting(text)


def for_absence(clause: Clause, *, has_reason: bool) -> list[Cue]:
    """Return the cues for the lack of what a clause insists on, as in "always pass `-race` to `go test`"."""
    insists = any(word in _INSISTING for word in clause.words)
    flags = [phrase.text for phrase in clause.phrases if of_commands.is_flags(phrase.text)]
    others = [phrase.text for phrase in clause.phrases if phrase.text not in flags and not is_path(phrase.text)]
    commands = [text for text in others if of_commands.is_command(text)]
    runner = _runner_asked_for(clause)
    if runner:
        return of_commands.cue_for_runner(clause.phrases[0].text, runner)
    if len(commands) == 1 and flags:
        # "Run X with -v to see more" offers a flag, and doesn't ask for it.
        is_order = any(word in known.PASSING or word == "run" for word in clause.words[:1])
        has_purpose = clause.words[:1] == ["run"] and "to" in clause.words
        is_asked = insists or "every" in clause.words or (is_order and not has_purpose)
        return of_commands.cue_for_lack(commands[0], flags) if is_asked else []
    if len(commands) == 1:
        return of_commands.cue_for_lack(commands[0], commands) if has_reason or "always" in clause.words else []
    passed = sections.passed_arguments(clause) if insists and not commands else []
    calls = [text for text in others if passed and of_code.is_one_name(text) and of_code.main_token(text) not in passed]
    found = [cue for call in calls for cue in of_code.cues_against(call, [])]
    for cue in found:
        cue.unless += passed
    return found


def _runner_asked_for(clause: Clause) -> str:
    """Return Y in "run X through Y", where X is a command."""
    first, *others = clause.phrases
    if not of_commands.is_command(first.text) or known.RUNNING.isdisjoint(clause.words):
        return ""
    named = [phrase.text for phrase in others[:1] if phrase.lead[-1:] and phrase.lead[-1] in _THROUGH]
    return named[0] if named and re.fullmatch(r"[a-z][\w -]*", named[0]) else ""


def _targets(named: list[Phrase], is_ban: bool) -> list[Phrase]:
    """Return the phrases that are the mistake: the first that is no place, and those listed with it."""
    for phrase in named[1:]:
        if phrase.before[-1:] == ("with",) and "=" in phrase.text:  # As in "ran it with shell=True".
            return [phrase]
    things = [phrase for phrase in named if not phrase.is_place]
    if not things:
        # A Tried names nothing but its mistake, and "don't launch in GlobalScope" has no other object.
        return [phrase for phrase in named[:1] if not is_ban or (len(phrase.lead) <= 3 and _is_compound(phrase.text))]
    first = next((phrase for phrase in things if not phrase.is_plain_word), things[0])
    return _first_and_listed(named[named.index(first) :])


def _is_compound(text: str) -> bool:
    return bool(re.search(r"[a-z][A-Z]", text))


def _first_and_listed(named: list[Phrase]) -> list[Phrase]:
    end = next((at for at, phrase in enumerate(named) if at and not phrase.is_listed), len(named))
    return named[:end]


def _with_program(text: str, fixes: Fixes) -> str:
    """Return flags that are named alone after the program that the note's fix is about, if it is about one."""
    if not of_commands.is_flags(text):
        return text
    commands = [fix for fix in fixes.commands if not of_commands.is_flags(fix)]
    programs = {invocation.program for command in commands for invocation in of_commands.read(command)}
    return f"{programs.pop()} {text}" if len(programs) == 1 else text


def _word_after_without(clause: Clause) -> list[str]:
    """Return "timeout" for "without a timeout"."""
    after = clause.words[clause.words.index("without") + 1 :] if "without" in clause.words else []
    return [word for word in after if word not in known.FUNCTION_WORDS][:1]


def _narrow(cue: Cue, others: list[Phrase], missing: list[str]) -> None:
    """Narrow a code cue by the rest of its clause: "with X", "inside Y", "without Z"."""
    cue.unless += map(of_code.main_token, missing)
    for other in others[:1]:
        if other.before[-1:] in (("with",), ("to",)):
            cue.needs.append(of_code.main_token(other.text))
        elif not {"in", "inside", "within"}.isdisjoint(other.before) and not of_commands.is_command(other.text):
            cue.near = of_code.main_token(other.text)


def _is_that_very_name(cue: Cue, target: Phrase) -> bool:
    is_whole = of_code.is_one_name(target.text) or cue.text == target.text
    return is_whole and not target.is_plain_word and not cue.unless


def _is_meant(cue: Cue, clause: Clause, is_ban: bool) -> bool:
    """Whether a command cue says what its clause does. A note that only mentions `git commit` doesn't forbid it."""
    if "without" in clause.words and not cue.unless:
        return False
    return (is_ban and clause.side == AGAINST) or bool(cue.instead) or not of_commands.is_everyday(cue)


def _of_format_verb(verb: str, fixes: Fixes) -> list[Cue]:
    """Return the cues for such as `%v`, which is a mistake only in the call that the note names."""
    calls = [call for call in fixes.code if of_code.is_one_name(call)]
    found = [cue for call in calls[:1] for cue in of_code.cues_against(call, [])]
    for cue in found:
        cue.needs.append(of_code.main_token(verb))
        cue.text = f"{cue.text}({verb})"
    return found


def _is_edited_file(phrase: Phrase, clause: Clause) -> bool:
    is_file = is_path(phrase.text) or bool(re.fullmatch(r"[\w.-]+(?:/[\w.*-]+)+", phrase.text))
    is_by_hand = any(word in _BY_HAND for word in clause.words)
    return is_file and not known.EDITING.isdisjoint(clause.words) and (clause.is_order or is_by_hand)


def _file_cue(path: str) -> Cue:
    name = path.rstrip("/")
    # A bare name means that file in any folder.
    pattern = name if "/" in name or "*" in name else f"**/{name}"
    return Cue(cues.FILE, [patterns.normalize(pattern)], path, is_firm=True)
