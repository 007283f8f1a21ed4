"""Floors, APs and phones are rows that come into being when they are first named."""

from collections.abc import Container
from itertools import count
from typing import Literal

from selfloc_core.survey.database import Database


def id_for(database: Database, table: Literal["floors", "access_points", "phones"], name: str) -> int:
    known = database.value(f"SELECT id FROM {table} WHERE name = ?", name)
    return int(known or database.value(f"INSERT INTO {table} (name) VALUES (?) RETURNING id", name))


def phone_id_for(database: Database, key: str, name: str) -> int:
    """Phones of one make report one name, so a newcomer's is made unique."""
    if known := database.value("SELECT id FROM phones WHERE key = ?", key):
        return int(known)
    name = unused_name(name, {taken for (taken,) in database.execute("SELECT name FROM phones")})
    return int(database.value("INSERT INTO phones (key, name) VALUES (?, ?) RETURNING id", key, name))


def unused_name(name: str, taken: Container[str]) -> str:
    if name not in taken:
        return name
    return next(numbered for number in count(2) if (numbered := f"{name} ({number})") not in taken)
