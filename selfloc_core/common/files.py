"""Writing files without ever destroying one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from floorplans.job import remove_if_killed
from selfloc_core.errors import InputError

_SQLITE_MAGIC = b"SQLite format 3\0"
_WRITE_BITS = 0o222


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuses a place that a result cannot or must not go. Call it before slow work, too."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder, so add a file name.")
    if path.is_file():
        if is_survey(path):
            raise InputError(f"Writing {path} would destroy the survey of that name: choose another.")
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"Writing {path} would destroy this command's own input: choose another name.")
    check_writable(path)


def is_survey(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


def check_writable(path: Path) -> None:
    """A rename would replace a write-protected file, and SQLite would object only once the work is done."""
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only, so work in another.")
    if path.exists() and is_protected(path):
        raise InputError(f"Cannot write {path}: it is read-only, so allow writing or use another file.")


def is_protected(path: Path) -> bool:
    """The mode counts too, since an administrator has access to everything."""
    return not (os.access(path, os.W_OK) and path.stat().st_mode & _WRITE_BITS)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a scratch file that becomes `path` on success, so that a failed write leaves the old file whole."""
    check_output(path)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    remove_if_killed(scratch)
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {str(error.strerror or error).lower()}.") from error
    finally:
        scratch.unlink(missing_ok=True)
