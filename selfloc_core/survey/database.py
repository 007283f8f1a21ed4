"""The SQLite file under a survey: opening, migrating and checking it, and transactions."""

import json
import sqlite3
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from typing import Any, Literal

import msgspec
from shapely.errors import GEOSException

from selfloc_core.common.files import is_protected, replacing
from selfloc_core.common.names import unused_name
from selfloc_core.errors import InputError
from selfloc_core.scans.spelling import usual_spellings
from selfloc_core.survey import schema

_LOCK_TIMEOUT_S = 30
_BATCH_ROWS = 2000
_MAX_CHECKED_BYTES = 64_000_000  # a few tenths of a second's reading


def create_database(path: Path, *, simulated: bool) -> None:
    if path.exists():
        raise InputError(f"{path} already exists: choose another name for the new survey.")
    with replacing(path) as scratch:
        scratch.touch()
        with _explained(path), closing(sqlite3.connect(scratch)) as connection, connection:
            schema.create_tables(connection)
            connection.execute(
                "INSERT INTO site (uuid, simulated, erased) VALUES (?, ?, TRUE)", (str(uuid.uuid4()), simulated)
            )


class Database:
    """One thread's connection. SQLite's rollback journal is kept, so that a survey at rest is a single file."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"There is no survey at {path}: check the name, or create it with `selfloc import`.")
        self.path = path
        self._connection = _connect(path)
        self._deferred_check: Callable[[], None] | None = None  # set while the file awaits its migration

    def upgrade(self, check_content: Callable[[], None], *, read_only: bool, deferred: bool = False) -> None:
        """Migrates an older format in one transaction, which is rolled back if the file proves damaged.

        A file that cannot or must not be written stays as it is, and a temporary copy is migrated and read instead.
        With `deferred`, so does any file until the first writing transaction, which its migration then joins.
        """
        if self._format_version() < schema.FORMAT_VERSION:
            protected = is_protected(self.path) or is_protected(self.path.resolve().parent)
            with ExitStack() as resources:
                if on_copy := read_only or protected or deferred:
                    original = resources.enter_context(closing(self._connection))
                    self._connection = sqlite3.connect("", isolation_level=None)  # a private temporary file
                    with _explained(self.path):
                        original.backup(self._connection)
                with self.transaction():
                    self._migrate(check_content, checked=not on_copy or self._quick_to_check)
            if deferred and not (read_only or protected):
                self._deferred_check = check_content
            read_only = on_copy
        if read_only:
            self.execute("PRAGMA query_only = ON")

    def close(self) -> None:
        self._connection.close()

    @property
    def others_version(self) -> int:
        """Changes whenever another connection commits."""
        return int(self.value("PRAGMA data_version"))

    @property
    def free_share(self) -> float:
        """Of the file's pages."""
        return float(self.value("PRAGMA freelist_count") / self.value("PRAGMA page_count"))

    def write_compact_copy(self, path: Path) -> None:
        """It holds the rows alone, and no remains of earlier ones."""
        with _explained(path):
            self._connection.execute("VACUUM INTO ?", (str(path.resolve()),))

    @contextmanager
    def waiting_at_most(self, timeout_s: float) -> Iterator[None]:
        """For another program's lock."""
        self.execute(f"PRAGMA busy_timeout = {1000 * timeout_s:.0f}")
        try:
            yield
        finally:
            self.execute(f"PRAGMA busy_timeout = {1000 * _LOCK_TIMEOUT_S}")

    def execute(self, sql: str, *values: object) -> list[Any]:
        with _explained(self.path):
            return self._connection.execute(sql, values).fetchall()

    def batches(self, sql: str, *values: object) -> Iterator[list[Any]]:
        """For more rows than should be in memory at once."""
        with _explained(self.path), closing(self._connection.execute(sql, values)) as cursor:
            while rows := cursor.fetchmany(_BATCH_ROWS):
                yield rows

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Returns the number of rows changed."""
        with _explained(self.path):
            return self._connection.executemany(sql, rows).rowcount

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """All or nothing, on one steady view of the file. A nested transaction joins the outer one."""
        if self._connection.in_transaction:
            yield
        elif writing and self._deferred_check:
            with self._migrating_transaction(self._deferred_check):
                yield
        else:
            self.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            with _explained(self.path), self._connection:
                yield

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Reports a stored value that cannot be decoded as damage. SQLite itself does not notice it."""
        try:
            yield
        except (TypeError, ValueError, msgspec.DecodeError, GEOSException, zlib.error) as error:
            raise damaged(self.path) from error

    def check_pages(self) -> None:
        """Looks for damage, unless the file is so large that the user would wait. Then it shows where it is read."""
        if self._quick_to_check:
            self._check_structure()
            self._check_values()

    @property
    def _quick_to_check(self) -> bool:
        return self.path.stat().st_size <= _MAX_CHECKED_BYTES

    def _check_structure(self) -> None:
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise damaged(self.path)

    def _check_values(self) -> None:
        tables = (f"{table} WHERE {condition}" for table, condition in schema.bad_value_conditions().items())
        if any(self.value(f"SELECT 1 FROM {rows} LIMIT 1") for rows in ("pragma_foreign_key_check", *tables)):
            raise damaged(self.path)

    def _format_version(self) -> int:
        if self.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise _not_a_survey(self.path)
        if (version := self.value("PRAGMA user_version")) > schema.FORMAT_VERSION:
            raise InputError(f"{self.path} is in the newer survey format {version}: upgrade SelfLoc Survey to open it.")
        if version < 1:
            raise damaged(self.path)
        return int(version)

    @contextmanager
    def _migrating_transaction(self, check_content: Callable[[], None]) -> Iterator[None]:
        """Changes over from the copy to the file, and back if the transaction fails."""
        spare, self._connection, self._deferred_check = self._connection, _connect(self.path), None
        try:
            with self.transaction():
                self._migrate(check_content, checked=True)
                yield
        except BaseException:
            spare, self._connection, self._deferred_check = self._connection, spare, check_content
            raise
        finally:
            spare.close()

    def _migrate(self, check_content: Callable[[], None], *, checked: bool) -> None:
        # Another process may have migrated the file while this one waited for the lock.
        if (version := self._format_version()) < schema.FORMAT_VERSION:
            if checked:
                self._check_structure()
            with self.decoding():
                schema.run_migrations(self._connection, version)
            if checked:
                self._check_values()
                check_content()


def _connect(path: Path) -> sqlite3.Connection:
    with _explained(path):
        uri = f"{file_uri(path.resolve())}?mode={'ro' if is_protected(path) else 'rw'}"
        connection = sqlite3.connect(uri, uri=True, timeout=_LOCK_TIMEOUT_S, isolation_level=None)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    return connection


def id_for(database: Database, table: Literal["floors", "access_points", "phones"], name: str) -> int:
    """Adds the row if it is missing. A BSSID is found in any usual spelling."""
    known = database.value(f"SELECT id FROM {table} WHERE name = ?", name)
    if not known and table == "access_points":
        spellings = json.dumps(usual_spellings(name))
        known = database.value(f"SELECT id FROM {table} WHERE name IN (SELECT value FROM json_each(?))", spellings)
    return int(known or database.value(f"INSERT INTO {table} (name) VALUES (?) RETURNING id", name))


def phone_id_for(database: Database, key: str, name: str) -> int:
    """Phones of one model report the same name, so a new phone's is made unique."""
    if known := database.value("SELECT id FROM phones WHERE key = ?", key):
        return int(known)
    name = unused_name(name, {taken for (taken,) in database.execute("SELECT name FROM phones")})
    return int(database.value("INSERT INTO phones (key, name) VALUES (?, ?) RETURNING id", key, name))


def file_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so a Windows share keeps its server in the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def damaged(path: Path) -> InputError:
    return InputError(f"The survey {path} is damaged or incomplete: copy it again, or go back to a backup.")


def _not_a_survey(path: Path) -> InputError:
    return InputError(f"{path} is not a survey: give a .survey file made by SelfLoc Survey.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise  # a bug in this program, not damage
    except UnicodeDecodeError as error:  # SQLite's message quotes the damage
        raise damaged(path) from error
    except UnicodeEncodeError as error:  # from a file's name or an argument, in bytes of another encoding
        raise InputError(f"{error.object!r} is not valid text: use another name.") from error
    except sqlite3.DatabaseError as error:
        raise _explanation(error, path) from error


def _explanation(error: sqlite3.DatabaseError, path: Path) -> InputError:
    # An error with no code is Python's own, for text that is not UTF-8. The low byte is the primary code.
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    match code & 0xFF:
        case sqlite3.SQLITE_NOTADB:
            return _not_a_survey(path)
        case sqlite3.SQLITE_CORRUPT:
            return damaged(path)
        case sqlite3.SQLITE_ERROR if str(error).startswith(("no such column", "no such table", "unsupported file")):
            return damaged(path)
        case sqlite3.SQLITE_READONLY:
            return InputError(f"Cannot write to {path}: it or its folder is read-only, so work on a copy.")
        case sqlite3.SQLITE_BUSY:
            return InputError(f"Another program keeps {path} locked: close it there, and try again.")
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):  # the latter is how a quota shows
        return InputError(f"No room to write to {path}: what it holds is safe, so free some disk space and try again.")
    return InputError(f"Cannot use the survey {path}: {error}.")
