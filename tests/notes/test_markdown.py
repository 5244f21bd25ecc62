import pytest

from memfiles.notes.markdown import code_spans


@pytest.mark.parametrize(
    ("line", "spans"),
    [
        ("no code", []),
        ("`a` and `b`", ["`a`", "`b`"]),
        ("``a ` b`` c", ["``a ` b``"]),
        ("`a `` b` ``", ["`a `` b`"]),
        ("``` never closes, but `this` does", ["`this`"]),
    ],
)
def test_a_code_span_ends_at_a_run_of_the_same_length(line, spans):
    assert [line[start:end] for start, end in code_spans(line)] == spans
