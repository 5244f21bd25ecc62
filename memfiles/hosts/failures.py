"""What a command's output says of a failure, without what a host or a runner adds to every one."""

import re

_MOST_CHARACTERS = 2000
# Lines that come with any failure, and would match any note that has "command" or "exit code" in it.
_BOILERPLATE = (
    r"(?i)\W*(?:(?:error|npm err(?:or)?|elifecycle)\W+)*(?:"
    r"(?:(?:the )?(?:command|process|script|recipe)\b.{0,100}?)?(?:exit(?:ed)?|returned|terminated)"
    r"(?: with)?(?: non-zero)?(?: exit)? (?:code|status):? ?-?\d+"
    r"|command (?:failed|timed out)(?: after \w+(?: \w+)?)?|failed|error|\(?(?:no output|empty)\)?|output:"
    r"|g?make(?:\[\d+\])?: \*\*\* .*error \d+|a complete log of this run.*|process group pgid.*"
    r"|traceback \(most recent call last\)|code \d+|)\W*"
)
# How programs word a failure. A count of none, as in "0 failed", is not one.
_FAILURE = (
    r"(?i)(?<!\b0 )(?<!\bno )(?:error|exception|fail(?:ed|ure|s)?\b|fatal|panic|denied|refused|abort|timed out"
    r"|cannot|can't|could not|couldn't|unable to|not found|no such|invalid|already (?:exists|in use)|is locked"
    r"|does not exist|\bERR\b)(?!s?:? 0\b)"
)
# Each of those has one of these, so most output needn't wait for the pattern to be compiled.
_SIGNS = "err,exception,fail,fatal,panic,denied,refused,abort,timed,not,n't,no such,unable,invalid,already,locked"
_SUMMARY_OF_FAILURE = r"(?i)(?<!\b0 )(?<!\bno )\b(?:errors?|fail(?:ed|ures?)?)\b(?!:? 0\b)"
_SUMMARY_LINES = 2


def without_boilerplate(output: str) -> str:
    """Return the end of a failed command's output, which is empty if it says nothing of its own."""
    lines = output[-2 * _MOST_CHARACTERS :].splitlines()
    return "\n".join(line for line in lines if not re.fullmatch(_BOILERPLATE, line))[-_MOST_CHARACTERS:]


def ends_in_failure(output: str) -> bool:
    """Whether the summary at the end of an output, whose exit code was lost, says that it failed."""
    return any(re.search(_SUMMARY_OF_FAILURE, line) for line in output.rstrip().splitlines()[-_SUMMARY_LINES:])


def failure_in(output: str) -> str:
    """Return the lines that report a failure, in the output of a command whose exit code was lost."""
    lines = output[-_MOST_CHARACTERS:].splitlines()
    suspect = [line for line in lines if any(sign in line.lower() for sign in _SIGNS.split(","))]
    reporting = [line for line in suspect if re.search(_FAILURE, line)]
    return without_boilerplate("\n".join(reporting)) if reporting else ""
