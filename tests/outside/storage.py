"""The two ways that crashes.py keeps a bank, behind one interface."""

import os
import sqlite3
import uuid
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psycopg

DATABASES = ["data", "keyring"]


class Sqlite:
    """The databases are files in the site's folder, and are copied with it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def init_flags(self) -> str:
        return ""

    def copied_to(self, folder: Path) -> "Sqlite":
        return Sqlite(folder)

    def remove(self) -> None:
        pass

    def rows(self, sql: str, database: str) -> list[Any]:
        with closing(sqlite3.connect(self.folder / f"bank/{database}.sqlite")) as connection, connection:
            return connection.execute(sql).fetchall()

    def has_written(self) -> bool:
        with suppress(FileNotFoundError):
            return any((self.folder / f"bank/{name}.sqlite-wal").stat().st_size for name in DATABASES)
        return False

    def keyring_bytes(self) -> bytes:
        return b"".join(file.read_bytes() for file in self.folder.glob("bank/keyring*"))


class Postgres:
    """The databases are on the server at AGENTBANK_TEST_POSTGRES, and are copied from templates."""

    def __init__(self, original: "Postgres | None" = None) -> None:
        self.server, self.prefix = os.environ["AGENTBANK_TEST_POSTGRES"], f"crash_{uuid.uuid4().hex}"
        self.admin = psycopg.connect(f"{self.server}/postgres", autocommit=True)
        for name in DATABASES:
            template = f"{original.prefix}_{name}" if original else "template0"
            self.admin.execute(f"CREATE DATABASE {self.prefix}_{name} TEMPLATE {template}")

    def init_flags(self) -> str:
        return f"--database {self.server}/{self.prefix}_data --keyring {self.server}/{self.prefix}_keyring"

    def copied_to(self, folder: Path) -> "Postgres":
        copy, marker = Postgres(self), folder / "bank/bank.toml"
        marker.write_text(marker.read_text().replace(self.prefix, copy.prefix))
        return copy

    def remove(self) -> None:
        for name in DATABASES:
            self.admin.execute(f"DROP DATABASE {self.prefix}_{name} WITH (FORCE)")
        self.admin.close()

    def rows(self, sql: str, database: str) -> list[Any]:
        with psycopg.connect(f"{self.server}/{self.prefix}_{database}") as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def has_written(self) -> bool:
        """Every write begins with a transaction on the data, which is all that this can see of it."""
        sql = "SELECT 1 FROM pg_stat_activity WHERE datname = %s AND (backend_xid IS NOT NULL OR query LIKE %s)"
        return self.admin.execute(sql, [f"{self.prefix}_data", "%; COMMIT"]).fetchone() is not None

    def keyring_bytes(self) -> bytes:
        """Of its tables. The write-ahead log is beyond what a withdrawal wipes."""
        self.admin.execute("CHECKPOINT")
        sql = "SELECT current_setting('data_directory') || '/base/' || oid FROM pg_database WHERE datname = %s"
        ((folder,),) = self.admin.execute(sql, [f"{self.prefix}_keyring"])
        ours = (file for file in Path(folder).iterdir() if file.name.isdigit() and int(file.name) >= 16384)
        return b"".join(read_if_there(file) for file in ours)


def read_if_there(file: Path) -> bytes:
    with suppress(FileNotFoundError):
        return file.read_bytes()
    return b""
