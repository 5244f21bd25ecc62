from hypothesis import given
from hypothesis import strategies as st

from memfiles.hosts.git_hook.merge import Merged, merge_line_sets


def block(rules="", mistakes="", closing="See the folder."):
    """Each word is a note: its first letter is its id, and the whole is its text."""
    text = "Project memory.\n"
    for heading, words in (("Conventions:", rules), ("Mistakes:", mistakes)):
        if words:
            text += f"\n{heading}\n" + "".join(f"- {word} [{word[0]}]\n" for word in words.split())
    return f"{text}\n{closing}\n"


def clean(*args, **kwargs):
    return Merged(block(*args, **kwargs), clean=True)


@given(*[st.sets(st.sampled_from("abcdwxyz")) for _ in range(3)])
def test_the_result_is_the_merge_of_the_sets(base, ours, theirs):
    def of(ids):
        return block(" ".join(sorted(ids & set("abcd"))), " ".join(sorted(ids & set("wxyz"))))

    merged = merge_line_sets(of(base), of(ours), of(theirs))
    if merged.clean:
        expected = (ours & theirs) | (ours - base) | (theirs - base)
        assert sorted(merged.block.splitlines()) == sorted(of(expected).splitlines())
    else:
        assert base - ours - theirs


def test_additions_keep_the_order_of_a_regenerated_block():
    assert merge_line_sets(block("b e"), block("b d e"), block("a b c e")) == clean("a b c d e")


def test_each_side_opens_a_section():
    assert merge_line_sets(block(), block("a"), block("", "x")) == clean("a", "x")


def test_a_section_that_one_side_emptied_stays_for_the_other_sides_note():
    assert merge_line_sets(block("a"), block(), block("a b")) == clean("b")


def test_a_retired_line_stays_out_even_if_reworded():
    assert merge_line_sets(block("a b"), block("b"), block("a2 b")) == clean("b")


def test_a_note_that_moved_and_was_reworded_appears_once():
    assert merge_line_sets(block("a b"), block("b", "a"), block("a2 b")) == clean("b", "a2")


def test_two_wordings_of_one_note_conflict():
    merged = merge_line_sets(block("a b"), block("a1 b"), block("a2 b"), marker_size=3)
    assert not merged.clean
    assert "<<< ours\n- a1 [a]\n===\n- a2 [a]\n>>> theirs\n" in merged.block


def test_two_successors_of_one_note_conflict():
    merged = merge_line_sets(block("a"), block("b"), block("c"))
    assert not merged.clean
    assert "[a]" not in merged.block


def test_one_side_may_reword_the_frame():
    assert merge_line_sets(block("a"), block("a", closing="New."), block("a b")) == clean("a b", closing="New.")


def test_two_new_frames_are_left_to_the_text_merge():
    assert merge_line_sets(block("a"), block("a", closing="One."), block("a", closing="Two.")) is None
