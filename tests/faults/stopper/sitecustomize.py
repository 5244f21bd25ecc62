"""With STOP="KILL writes 3", memfiles sends itself that signal just before its third step of that sort."""

import itertools
import os
import signal
import sys

CHANGES = ("os.rename", "os.remove", "os.link", "os.symlink")
GIT_WRITES = {"update-index", "--remove-section"}


def writes(event, args):
    """A change that outlasts the caches. Each state that a kill can leave is the one before such a step."""
    if event == "subprocess.Popen":
        words = args[1]
        return bool(GIT_WRITES.intersection(words)) or (
            "config" in words and "--local" in words and "--get" not in words
        )
    return event in CHANGES and os.path.isabs(args[0]) and not caches(event, args) and ".pyc" not in str(args[0])


def caches(event, args):
    return event in (*CHANGES, "sqlite3.connect") and "/memfiles/cache/" in str(args[:2])


def imports(event, args):
    return event == "import" and args[0] == "click"


def watch(event, args):
    if is_step(event, args) and os.path.basename(sys.argv[0]) == "memfiles" and next(steps) == int(last):
        os.kill(os.getpid(), getattr(signal, f"SIG{name}"))


name, sort, last = os.environ["STOP"].split()
is_step, steps = globals()[sort], itertools.count()
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
sys.addaudithook(watch)
