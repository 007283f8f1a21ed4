import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from selfloc_core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a scratch file that becomes `path` on success, so that a failed write leaves the old file whole."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder, so add a file name.")
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
