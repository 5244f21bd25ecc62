"""The `memfiles` command. Hooks branch off here, before click is loaded."""

import atexit
import gc
import io
import os
import sys

_INTERRUPTED = 130


def main() -> int:
    """Run the command, and return its exit code."""
    # Python could then read no other name or argument.
    if sys.getfilesystemencoding() == "ascii":
        argv = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, argv, os.environ | {"PYTHONUTF8": "1"})
    # Most of a run is imports, which make many objects and no garbage. Looking through them again and again, and
    # freeing them one by one at exit, would take a seventh of the time.
    gc.set_threshold(200_000)
    exit_code: int | None = None
    # It is registered first, and so runs after every other exit handler.
    atexit.register(lambda: _exit_at_once(exit_code))
    try:
        _use_utf8()
        exit_code = _dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        exit_code = _INTERRUPTED
    return exit_code


def _exit_at_once(exit_code: int | None) -> None:
    """End the process without freeing its objects. After an exception there is no code, and Python ends it."""
    if exit_code is None:
        return
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except (OSError, ValueError):
            exit_code = exit_code or 1
    os._exit(exit_code)


def _use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors="surrogateescape")


def _dispatch(args: list[str]) -> int:
    """Run a hook or a command, and import only what that one needs."""
    if len(args) > 1 and args[0] == "hook":
        from memfiles.hosts import GIT_HOOKS, HOSTS

        name, *rest = args[1:]
        if name in GIT_HOOKS:
            from memfiles.hosts.git_hook.entry import main as run_git_hook

            return run_git_hook(name, rest)
        if name in HOSTS and not rest:
            from memfiles.hosts.hook.entry import main as run_agent_hook

            return run_agent_hook(name)
    from memfiles.ui.cli import run

    return run(args)


if __name__ == "__main__":
    sys.exit(main())
