"""The commands as they are written. `tests/enforce/test_command.py` has the forms that guards are held against."""

from memfiles.repo.shell import simple_commands


def test_operators_in_quotes_separate_nothing():
    commands = simple_commands("""cd 'a b' && grep "x && y" f | wc -l || true""")
    assert [command.words for command in commands] == [["cd", "a b"], ["grep", "x && y", "f"], ["wc", "-l"], ["true"]]
    assert [command.is_piped for command in commands] == [False, False, True, False]


def test_a_substitution_comes_before_its_command():
    inner, outer = simple_commands("echo $(date)")
    assert (inner.words, bool(inner.subshells), bool(outer.subshells)) == (["date"], True, False)


def test_a_here_document_is_no_command():
    writes, lists = simple_commands("cat > f <<EOF\nrm -rf x\nEOF\nls")
    assert (writes.has_document, lists.has_document, lists.words) == (True, False, ["ls"])
