"""The notes of other repos, as this machine has fetched them: one archive for each commit, shared by all repos."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from memfiles.notes.config import Pin
from memfiles.repo import files, state
from memfiles.repo.cache import load_marshal_file, save_marshal_file
from memfiles.repo.location import STORE
from memfiles.store.cache import Cache
from memfiles.store.entry import Entry, as_entries, as_rows
from memfiles.store.loading import Deadline

if TYPE_CHECKING:
    from zipfile import ZipFile


def is_here(pin: Pin) -> bool:
    return os.path.isfile(_path(pin.commit))


def keep(commit: str, notes: Mapping[str, bytes | str]) -> None:
    """`notes` has, by place, each one's bytes or the reason why they can't be had."""
    import io
    import zipfile

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for place, data in notes.items():
            member = zipfile.ZipInfo(place.encode(errors="replace").decode())
            member.comment = data.encode() if isinstance(data, str) else b""
            archive.writestr(member, b"" if isinstance(data, str) else data, zipfile.ZIP_DEFLATED)
    files.write(_path(commit), packed.getvalue())


def load(cache: Cache, pin: Pin, pace: Deadline) -> list[Entry] | None:
    """None if this machine hasn't fetched the commit."""
    if not is_here(pin):
        return None
    path = os.path.join(cache.folder, "packs", f"{pin.name}-{pin.commit}")
    if (rows := load_marshal_file(path)) is not None:
        entries = as_entries(rows)
    elif (parsed := _parse(cache, pin, pace)) is None:
        return None
    else:
        entries = parsed
        if not pace.cut_short:
            save_marshal_file(path, as_rows(entries))
    return entries if pin.guards else [entry._replace(guarded=False) if entry.guarded else entry for entry in entries]


def read(pin: Pin, place: str) -> bytes | str:
    from zipfile import ZipFile

    with ZipFile(_path(pin.commit)) as archive:
        return _member(archive, place)


def _parse(cache: Cache, pin: Pin, pace: Deadline) -> list[Entry] | None:
    import zipfile
    import zlib

    from memfiles.store.loading import Source, load_notes

    if pace.out_of_time():
        return []
    try:
        with zipfile.ZipFile(_path(pin.commit)) as archive:
            sources = [Source(f"{pin.name}:{STORE}/{place}", place, pin.name) for place in archive.namelist()]
            return list(load_notes(cache, sources, lambda source: _member(archive, source.place), pace).values())
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        files.remove(_path(pin.commit))
        return None


def _member(archive: "ZipFile", place: str) -> bytes | str:
    return archive.getinfo(place).comment.decode(errors="replace") or archive.read(place)


def _path(commit: str) -> str:
    return os.path.join(state.packs_dir(), f"{commit}.zip")
