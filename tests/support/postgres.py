"""A throwaway PostgreSQL: in a container where an engine and an image are there, else the system's own server.

with postgres_server() as server:
    url = server.new_database()
"""

import contextlib
import os
import secrets
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from support.ports import reserved_port

IMAGE = "postgres:16-alpine"


@dataclass(frozen=True)
class Server:
    url: sa.URL

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        engine = sa.create_engine(self.url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        with engine.connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        return self.url.set(drivername="postgresql", database=name).render_as_string(hide_password=False)


def available():
    return bool(_programs()) or _has_image()


@contextlib.contextmanager
def postgres_server():
    """Ask `need(postgres.available(), ...)` first."""
    with _in_container() if _has_image() else _on_this_machine() as url:
        yield Server(sa.make_url(url).set(drivername="postgresql+psycopg"))


def _has_image():
    if not shutil.which("docker"):
        return False
    return subprocess.run(["docker", "image", "inspect", IMAGE], capture_output=True, timeout=30).returncode == 0


def _programs():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextlib.contextmanager
def _in_container():
    from testcontainers.postgres import PostgresContainer

    with PostgresContainer(IMAGE, password=secrets.token_hex(12)) as container:
        yield container.get_connection_url()


@contextlib.contextmanager
def _on_this_machine():
    account = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    password = secrets.token_hex(12)
    # Not under TMPDIR, which may be closed to that account.
    with tempfile.TemporaryDirectory(prefix="sandcert-postgres-", dir="/tmp") as folder, reserved_port() as port:
        Path(folder, "password").write_text(password)
        if account:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, account)

        def run(program, *arguments):
            command = [_programs() / program, "--pgdata=data", *arguments]
            done = subprocess.run(command, cwd=folder, user=account, capture_output=True, text=True, timeout=120)
            log = Path(folder, "log")
            assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")

        run(
            "initdb",
            "-U",
            "sandcert",
            "--auth=scram-sha-256",
            "--pwfile=password",
            "--no-sync",
            "-E",
            "UTF8",
            "--no-locale",
        )
        options = f"-c listen_addresses=127.0.0.1 -c port={port} -c unix_socket_directories='' -c max_connections=200"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        try:
            yield f"postgresql://sandcert:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
