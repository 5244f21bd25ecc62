from hypothesis import given
from hypothesis import strategies as st

from memfiles.hosts.install.plan import append_line, drop_lines


@given(st.lists(st.sampled_from(["", " ", "text"])), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_drop_undoes_append(lines, newline, gap):
    text = newline.join(lines)
    assert drop_lines(append_line(text, "@ours", gap=gap), "@ours".__eq__, gap=gap) == text


def test_paragraphs_on_either_side_stay_apart():
    assert drop_lines("a\n\n@ours\nb\n", "@ours".__eq__, gap=True) == "a\n\nb\n"
