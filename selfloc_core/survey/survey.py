"""A survey file, and what can be read from it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from typing import Literal, Self, TypeVar

import numpy as np
import pandas as pd
from filelock import BaseFileLock, FileLock
from numpy.typing import ArrayLike

from floorplans.plan import Plan
from selfloc_core.common.arrays import Records
from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Role
from selfloc_core.scans.readings import PACKED_READING, valid_readings
from selfloc_core.survey.database import Database, create_database, damaged
from selfloc_core.survey.floors import Floor, read_floor_plan, read_floors

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Pin:
    """Where the user says that an AP is."""

    floor: str
    xy_m: tuple[float, float]
    height_m: float | None = None

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (*self.xy_m, self.height_m or 0))):
            raise InputError("An access point's position and height must be finite numbers of metres.")


# Joins scans `s` to the recording `r` that they now belong to.
SCANS_OF_RECORDING = (
    "s.recording_id = coalesce(r.source_id, r.id) AND s.sequence BETWEEN r.first_sequence AND r.last_sequence"
)
TRACK_POINT = "Tracked"  # the point of a capture that keeps a live phone's scans
_RECORDING_COLUMNS = {
    "id": "int64",
    "name": "str",
    "capture_id": "Int64",
    "point": "str",
    "device": "str",
    "floor": "str",
    "walk": "bool",
    "role": "str",
    "x": "float64",
    "y": "float64",
    "enabled": "bool",  # it and its phone are both switched on
    "own_switch": "bool",
    "scans": "int64",
    "source_id": "int64",  # of the recording that it was cut from, or else its own
}


class Survey:
    """An open survey, for use by one thread. Other threads and processes open the same path themselves.

    Scans go in through `recording` and come out through `loading`. Everything else changes through `edits`.
    """

    def __init__(self, path: Path, *, read_only: bool = False, defer_migration: bool = False) -> None:
        """Migrates a file of an older format, unless it is `read_only` or write-protected."""
        self.path = path
        self.database = Database(path)
        try:
            self.database.upgrade(self._check_content, read_only=read_only, deferred=defer_migration)
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path, *, simulated: bool = False) -> Self:
        create_database(path, simulated=simulated)
        return cls(path)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def uuid(self) -> str:
        return str(self.database.value("SELECT uuid FROM site"))

    @property
    def simulated(self) -> bool:
        return bool(self.database.value("SELECT simulated FROM site"))

    def floors(self) -> list[Floor]:
        with self.database.decoding():
            return read_floors(self.database)

    def floor(self, name: str) -> Floor:
        """One that does not exist yet is empty."""
        return next((floor for floor in self.floors() if floor.name == name), Floor(name))

    def default_floor(self) -> str:
        """Where things go when no floor is named: the only floor if there is just one, else the unnamed one."""
        floors = self.floors()
        return floors[0].name if len(floors) == 1 else ""

    def plan(self, floor: str) -> Plan | None:
        with self.database.decoding():
            return read_floor_plan(self.database, floor)

    def access_points(self) -> list[str]:
        return [name for (name,) in self.database.execute("SELECT name FROM access_points ORDER BY id")]

    def pins(self) -> dict[str, Pin]:
        rows = self.database.execute(
            "SELECT a.name, f.name, x, y, height_m FROM access_points a JOIN floors f ON f.id = floor_id"
        )
        with self.database.decoding():
            return {ap: Pin(floor, (x, y), height_m) for ap, floor, x, y, height_m in rows}

    def phone_names(self) -> dict[str, str]:
        """From a phone's own id to the name that its scans carry as `device`."""
        return dict(self.database.execute("SELECT key, name FROM phones ORDER BY id"))

    def phones_off(self) -> set[str]:
        """The names of the phones that are switched off."""
        return {name for (name,) in self.database.execute("SELECT name FROM phones WHERE NOT enabled")}

    def recordings(self) -> pd.DataFrame:
        """A row per recording that is not discarded, indexed by id, with the columns of `_RECORDING_COLUMNS`."""
        rows = self.database.execute(
            f"""SELECT r.id, r.name, capture_id, coalesce(r.point, c.point, ''), p.name, f.name, walk, role, r.x, r.y,
                       r.enabled AND p.enabled, r.enabled, (SELECT count(*) FROM scans s WHERE {SCANS_OF_RECORDING}),
                       coalesce(r.source_id, r.id)
                FROM recordings r JOIN phones p ON p.id = phone_id JOIN floors f ON f.id = floor_id
                LEFT JOIN captures c ON c.id = capture_id
                WHERE NOT r.discarded ORDER BY r.id"""
        )
        with self.database.decoding():
            table = pd.DataFrame(rows, columns=list(_RECORDING_COLUMNS)).astype(_RECORDING_COLUMNS)
        if not table["role"].isin(list(Role)).all():
            raise damaged(self.path)
        return table.set_index("id")

    def decode_readings(self, packed: bytearray, sizes: ArrayLike) -> Records:
        """The `readings` of some scans, given end to end with each scan's size in bytes. Refuses damaged ones."""
        if np.any(np.mod(sizes, PACKED_READING.itemsize)):
            raise damaged(self.path)
        readings = np.frombuffer(packed, PACKED_READING)
        [(ap_count, last_id)] = self.database.execute("SELECT count(*), coalesce(max(id), 0) FROM access_points")
        if last_id != ap_count or not valid_readings(readings, range(1, ap_count + 1)):  # ids have no gaps
            raise damaged(self.path)
        return readings

    def _check_content(self) -> None:
        """Decodes the stored values whose damage SQLite cannot see."""
        for floor in self.floors():
            self.plan(floor.name)
        self.pins()
        self.recordings()
        for batch in self.database.batches("SELECT readings FROM scans"):
            self.decode_readings(bytearray().join(blob for (blob,) in batch), [len(blob) for (blob,) in batch])


def without_tracks(recordings: pd.DataFrame) -> pd.DataFrame:
    """Of the rows of `Survey.recordings`, those that are not the kept scans of a tracked phone."""
    return recordings[~(recordings["walk"] & (recordings["point"] == TRACK_POINT))]


def check_survey_name(path: Path) -> None:
    if path.suffix != ".survey":
        raise InputError(f"Cannot create the survey {path}: its name must end in .survey.")


@contextmanager
def open_checked(path: Path) -> Iterator[Survey]:
    """Refuses a damaged survey before anything is made from it, or added to it.

    An older format is migrated only with the first change that succeeds, since earlier releases cannot read the result.
    """
    with Survey(path, defer_migration=True) as survey:
        survey.database.check_pages()
        yield survey


@contextmanager
def open_or_create(path: Path) -> Iterator[Survey]:
    """A survey made here is removed again if the work on it fails, so other commands wait until that is known."""
    with survey_lock(path, "creating"):
        if not path.exists():
            check_survey_name(path)
            created = Survey.create(path)
            try:
                with created:
                    yield created
            except BaseException:
                path.unlink()
                raise
            return
    with open_checked(path) as survey:
        yield survey


def call_with_survey(path: Path, function: Callable[[Survey], _Result]) -> _Result:
    """Opens a connection for this call alone, so that any thread or process can make it."""
    with Survey(path) as survey:
        return function(survey)


def survey_lock(path: Path, purpose: Literal["creating", "editing"]) -> BaseFileLock:
    """Among the temporary files, so that a survey stays a single file. A window holds "editing" while it can undo."""
    user_and_survey = sha256(bytes(Path.home()) + bytes(path.resolve())).hexdigest()
    return FileLock(Path(gettempdir()) / f"selfloc-{user_and_survey[:24]}-{purpose}.lock", thread_local=False)
