"""The `memfiles` command. Hooks branch off here, before click is loaded."""

import atexit
import gc
import io
import os
import sys

_GIT_HOOKS = ("pre-commit", "merge", "prewarm")


def main() -> int:
    if sys.getfilesystemencoding() == "ascii":  # Python could then read no other name or argument.
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    # Most of a run is imports, which make many objects and no garbage. Looking through them again and again, and
    # freeing them one by one at exit, would take a seventh of the time.
    gc.set_threshold(200_000)
    codes: list[int] = []
    atexit.register(_leave, codes)
    try:
        codes.append(_dispatch())
    except KeyboardInterrupt:
        codes.append(130)
    return codes[0]


def _leave(codes: list[int]) -> None:
    """This runs after every other exit handler, since it was registered first."""
    if codes:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except (OSError, ValueError):
                codes[0] = codes[0] or 1
        os._exit(codes[0])


def _dispatch() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors="surrogateescape")
    args = sys.argv[1:]
    if len(args) > 1 and args[0] == "hook" and args[1] in _GIT_HOOKS:
        from memfiles.hosts.git_hook import entry

        return entry.main(args[1], args[2:])
    if len(args) == 2 and args[0] == "hook" and not args[1].startswith("-"):
        from memfiles.hosts.hook import entry as agents

        if args[1] in agents.HOSTS:
            return agents.main(args[1])
    from memfiles.ui.cli.main import run

    return run(args)


if __name__ == "__main__":
    sys.exit(main())
