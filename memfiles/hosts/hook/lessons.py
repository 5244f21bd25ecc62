"""Having the agent record what the person teaches: a suggestion with the prompt, and one question as the turn ends.

A rule that was clearly taught waits in a file beside the session's journal, whose time says when that was.
"""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING

from memfiles.errors import MemfilesError
from memfiles.hosts import prompts
from memfiles.hosts.hook.turn import line_key
from memfiles.importers.includes import ROOT_FILES
from memfiles.notes.markdown import code_span
from memfiles.notes.note import Content
from memfiles.push.journal import journals
from memfiles.push.templates import render_message
from memfiles.repo import files
from memfiles.store import drafts

if TYPE_CHECKING:
    from memfiles.hosts.hook.run import HookRun
    from memfiles.hosts.transcripts import Step

# How often one context is given the suggestion for what may be no lesson, and how often it is asked.
_MOST_SUGGESTIONS = 3
_MOST_QUESTIONS = 3
_EARLIER_SESSIONS = 10
_QUOTED_CHARACTERS = 200
_SUGGESTED = "suggestion:"
_TAUGHT = "taught:"
_ASKED = "asked:"


def on_prompt(run: HookRun) -> str:
    """Return the suggestion to record a prompt's lesson, if it may have one. A clear one is kept for `question`."""
    lesson = _lesson_in_prompt(run)
    if not lesson:
        return ""
    made = _marks_with(run, _SUGGESTED)
    is_over_limit = not lesson.is_clear and made >= _MOST_SUGGESTIONS
    # Looking for a note reads the wording of all, so it comes last.
    if is_over_limit or _is_said_by_a_note(run, lesson.sentence):
        return ""
    if lesson.is_clear:
        _keep(run, lesson.sentence)
    else:
        run.journal.mark_pushed([f"{_SUGGESTED}{made}"], run.event.agent)
    return render_message(run.pusher().snapshot, "suggestion.md.j2")


def question(run: HookRun) -> str:
    """Return the request to record a rule that was taught, unless something has been recorded since."""
    _keep_lesson_of_refusal(run)
    path = run.journal.lesson_file
    if not os.path.exists(path):
        return ""
    sentence = (files.read(path) or b"").decode(errors="replace")
    taught_ns = os.stat(path).st_mtime_ns
    files.remove(path)
    asked = _marks_with(run, _ASKED)
    if asked >= _MOST_QUESTIONS or _was_recorded_since(run, taught_ns):
        return ""
    run.journal.mark_pushed([f"{_ASKED}{asked}"], run.event.agent)
    return render_message(run.pusher().snapshot, "unrecorded.md.j2", words=code_span(sentence) if sentence else "")


def _lesson_in_prompt(run: HookRun) -> prompts.PromptLesson | None:
    """Return a prompt's lesson. A plain order is one only after a refusal, or if it has been given before."""
    prompt = run.event.prompt
    lesson = prompts.lesson_in(prompt)
    if (lesson and lesson.is_clear) or not any(map(prompts.tells_how, prompts.own_sentences(prompt))):
        return lesson
    calls = [step for step in _steps_if_refused(run) if step.kind not in ("said", "prompt")]
    follows_refusal = bool(calls) and calls[-1].kind == "rejected"
    return prompts.lesson_in(prompt, follows_refusal=follows_refusal, earlier=_earlier_prompts(run))


def _steps_if_refused(run: HookRun) -> list[Step]:
    """Return the transcript's last steps, if a refusal may be among them."""
    if not run.may_have_been_refused():
        return []
    from memfiles.hosts.transcripts import last_steps  # Most prompts do without it.

    return last_steps(run.host, run.event.transcript)


def _earlier_prompts(run: HookRun) -> list[str]:
    latest = [journal for _, journal in journals(run.repo)[:_EARLIER_SESSIONS]]
    records = [record for journal in reversed(latest) for record in journal.records()]
    return [str(record.get("text")) for record in records if record["event"] == "prompt"]


def _keep_lesson_of_refusal(run: HookRun) -> None:
    """Keep a rule that was typed in refusing one of this turn's calls, for which no hook runs."""
    for before, step in reversed(list(pairwise(_steps_if_refused(run)))):
        if step.kind == "recorded" or (step.kind == "prompt" and before.kind != "rejected"):
            return
        lesson = prompts.lesson_in(step.text, follows_refusal=True) if step.kind == "prompt" else None
        if lesson and lesson.is_clear and not _is_said_by_a_note(run, lesson.sentence):
            _keep(run, lesson.sentence, time=step.time)
            return


def _keep(run: HookRun, sentence: str, *, time: str = "") -> None:
    """Keep a rule for the turn's end, unless this context has been taught it before. It is quoted only if recorded."""
    mark = f"{_TAUGHT}{line_key(sentence.lower())}"
    if mark in run.journal.marks(run.event.agent):
        return
    run.journal.mark_pushed([mark], run.event.agent)
    quoted = drafts.shortened(sentence, _QUOTED_CHARACTERS) if run.is_recorded() else ""
    with suppress(OSError, MemfilesError, ValueError):
        files.write(run.journal.lesson_file, quoted.encode(), sync=False, mode=0o600)
        if time:
            seconds = datetime.fromisoformat(time).timestamp()
            os.utime(run.journal.lesson_file, (seconds, seconds))


def _is_said_by_a_note(run: HookRun, sentence: str) -> bool:
    rule = Content(kind="correction", title=prompts.without_opening(sentence))
    return drafts.note_that_says(run.pusher().snapshot, rule) is not None


def _was_recorded_since(run: HookRun, time_ns: int) -> bool:
    """Whether a note, or an instruction file at the root, has been written since a time."""
    notes = [entry.file for entry in run.pusher().snapshot.entries if entry.kind != "session" and not entry.in_pack]
    for file in (*ROOT_FILES, *notes):
        with suppress(OSError):
            if os.stat(run.repo.path(file)).st_mtime_ns > time_ns:
                return True
    return False


def _marks_with(run: HookRun, prefix: str) -> int:
    return sum(mark.startswith(prefix) for mark in run.journal.marks(run.event.agent))
