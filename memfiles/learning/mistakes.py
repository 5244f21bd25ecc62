"""Following a session, step by step, for the moments that teach something."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from memfiles.learning.drafts import Draft
from memfiles.learning.overruled import overruled
from memfiles.learning.transcripts import reading
from memfiles.learning.transcripts.step import Step
from memfiles.learning.variants import only_looks, variant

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
