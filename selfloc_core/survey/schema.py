"""The tables of a survey, as schema.sql lays them out."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from functools import cache
from importlib.resources import files


def schema_sql() -> str:
    return files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")


@cache
def misfit_conditions() -> dict[str, str]:
    """For each table, a condition for a row with a mistyped or infinite value, which SQLite itself lets pass."""
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(schema_sql())
        columns = model.execute(
            "SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        ).fetchall()
    conditions = defaultdict(list)
    for table, column, kind in columns:
        conditions[table].append(f"typeof({column}) NOT IN ('{kind.lower()}', 'null')")
        if kind == "REAL":
            conditions[table].append(f"abs({column}) = 9e999")
    return {table: " OR ".join(each) for table, each in conditions.items()}
