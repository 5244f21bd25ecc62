import pytest

from memfiles.repo.files import BusyError, Lock


def test_readers_share_and_keep_a_writer_out(tmp_path):
    path = str(tmp_path / "lock")
    with Lock(path, shared=True), Lock(path, shared=True, wait=0), pytest.raises(BusyError), Lock(path, wait=0):
        pass


@pytest.mark.parametrize("shared", [True, False])
def test_a_writer_keeps_everyone_out_even_of_a_damaged_file(tmp_path, shared):
    path = tmp_path / "lock"
    path.write_text("junk" * 100)
    with Lock(str(path)), pytest.raises(BusyError), Lock(str(path), shared=shared, wait=0):
        pass
