import re

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from memfiles.enforce.required_text import Texts, candidates

PIECES = [*"abA|()*+?.^$", "(?:", "(?!", "(?=", "(?<!a)", "(?i)", "[a)]", "[^]b]", "{2}", "{", r"\b", r"\(", r"\1"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_match_is_ever_left_out(pattern):
    try:
        compiled = re.compile(pattern)
    except re.error:
        assume(False)
    texts = ["", "a", "b", "A", "B", "ab", "ba", "aab", "abb", "(a)", "a{", "c", "bb", "Ab"]
    matching = {at for at, text in enumerate(texts) if compiled.search(text)}
    assert matching <= set(candidates(pattern, Texts(texts)))


def test_only_lines_with_the_plain_text_are_left_to_the_pattern():
    texts = Texts(["x = 1", "print(x)", "debugger", "PRINT(x)"])
    assert candidates(r"\bprint\(", texts) == [1]
    assert candidates(r"\b(?:print|debugger)\b", texts) == [1, 2]
    assert candidates(r"(?i)print\s*\(", texts) == [1, 3]
