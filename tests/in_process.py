"""Running a command in the tests' own process. Most of a real one's time goes on its imports."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from unittest import mock

from memfiles.ui import cli

# Each stream's descriptor and mode, and how `memfiles.__main__` has it treat what is not UTF-8.
STREAMS = {"stdin": (0, "r", "surrogateescape"), "stdout": (1, "w", "replace"), "stderr": (2, "w", "replace")}


def run(args, cwd, stdin):
    """Return what `subprocess.run` would for `memfiles ARGS`. An exception that it lets out fails the test.

    The folder, the environment and the streams are put back afterwards. They belong to all threads meanwhile.
    """
    forget_cached_results()
    with ExitStack() as stack:
        stack.enter_context(chdir(cwd))
        stack.enter_context(mock.patch.dict(os.environ))
        stack.enter_context(redirected("stdin", stdin))
        stdout = stack.enter_context(redirected("stdout"))
        stderr = stack.enter_context(redirected("stderr"))
        code = cli.run(args)
        sys.stderr.flush()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(args, code, stdout.read(), stderr.read())


def forget_cached_results():
    """Empty every `functools` cache of ours, as it is in a new process."""
    for name, module in list(sys.modules.items()):
        if name.startswith("memfiles."):
            for value in vars(module).values():
                if hasattr(value, "cache_clear"):
                    value.cache_clear()


@contextmanager
def redirected(name, text=""):
    """Put a file with this text in a stream's place. Child processes get it too, as the descriptor is replaced."""
    descriptor, mode, errors = STREAMS[name]
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        file.write(text)
        file.seek(0)
        original = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            with (
                open(descriptor, mode, encoding="utf-8", errors=errors, newline="\n", closefd=False) as stream,
                mock.patch.object(sys, name, stream),
            ):
                yield file
        finally:
            os.dup2(original, descriptor)
            os.close(original)
