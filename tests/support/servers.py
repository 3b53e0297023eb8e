"""A real PostgreSQL and MySQL, and a local Spark, as context managers and session fixtures."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest


def find_postgres_program(name):
    """From the directory that AWPS_POSTGRES_BIN names, or else from Debian's package or the PATH."""
    if directory := os.environ.get("AWPS_POSTGRES_BIN"):
        return str(Path(directory, name))
    candidates = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    program = candidates[-1] if candidates else shutil.which(name)
    if program is None:
        raise RuntimeError(f"PostgreSQL's {name} is not installed")
    return str(program)


def find_free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def make_postgres_runner(directory):
    """Runs PostgreSQL's programs on the data in `directory`. They refuse to run as root."""
    user = "postgres" if os.getuid() == 0 else None

    def run(name, *arguments):
        command = [find_postgres_program(name), "-D", f"{directory}/data", *arguments]
        process = subprocess.run(
            command, user=user, cwd=directory, capture_output=True, text=True, timeout=120
        )
        assert process.returncode == 0, process.stderr

    if user:
        shutil.chown(directory, user)
    return run


@contextmanager
def start_postgres(*settings):
    """Yields the URL of `analyst`, who owns the database and may make roles, but is no superuser."""
    import psycopg

    with tempfile.TemporaryDirectory(prefix="awps-postgres-") as directory:
        run = make_postgres_runner(directory)
        port, password = find_free_port(), secrets.token_hex(8)
        run(
            "initdb",
            "-Upostgres",
            "-EUTF8",
            "--locale=C.UTF-8",
            "-N",
            "--auth-local=trust",
            "--auth-host=md5",
        )
        settings = [
            "listen_addresses=127.0.0.1",
            f"port={port}",
            f"unix_socket_directories={directory}",
            *settings,
        ]
        run("pg_ctl", "-w", "-l", f"{directory}/log", "-o", " ".join(f"-c {s}" for s in settings), "start")
        try:
            with psycopg.connect(host=directory, port=port, user="postgres", autocommit=True) as admin:
                admin.execute(f"CREATE ROLE analyst LOGIN CREATEROLE CREATEDB PASSWORD '{password}'")
                admin.execute("CREATE DATABASE shop OWNER analyst")
            yield f"postgresql://analyst:{password}@127.0.0.1:{port}/shop"
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@contextmanager
def start_pgbouncer(url):
    """Yields the URL of a transaction pooler that has one connection to `url`."""
    url_parts, port = urlsplit(url), find_free_port()
    with tempfile.TemporaryDirectory(prefix="awps-pgbouncer-") as directory:
        os.chmod(directory, 0o755)
        Path(directory, "users").write_text(f'"{url_parts.username}" "{url_parts.password}"\n')
        Path(directory, "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={url_parts.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = md5\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        command = [shutil.which("pgbouncer") or "/usr/sbin/pgbouncer", "ini"]
        user = "postgres" if os.getuid() == 0 else None
        with subprocess.Popen(command, user=user, cwd=directory, stderr=subprocess.PIPE, text=True) as pooler:
            try:
                assert any("process up" in line for line in pooler.stderr)
                yield url.replace(f":{url_parts.port}/", f":{port}/")
            finally:
                pooler.kill()


@contextmanager
def start_mysql():
    """Yields a connection to a MySQL or MariaDB with only a Unix socket. AWPS_MYSQLD names its program."""
    import pymysql

    if not (program := os.environ.get("AWPS_MYSQLD") or shutil.which("mysqld")):
        raise RuntimeError("mysqld is not installed: set AWPS_MYSQLD to its path")
    with tempfile.TemporaryDirectory(prefix="awps-mysql-") as directory:
        socket_path, log = Path(directory, "socket"), Path(directory, "log")
        command = [program, "--no-defaults", f"--datadir={directory}/data", f"--log-error={log}"]
        command += ["--user=root"] * (os.getuid() == 0) + ["--performance-schema=OFF"]
        if "MariaDB" in subprocess.check_output([program, "--version"], text=True):
            Path(directory, "data").mkdir()
        else:
            subprocess.run([*command, "--initialize-insecure"], check=True, timeout=120)
        options = [
            "--skip-networking",
            "--skip-grant-tables",
            "--loose-mysqlx=OFF",
            f"--socket={socket_path}",
        ]
        with subprocess.Popen([*command, *options]) as server:
            try:
                deadline = time.monotonic() + 120
                while not socket_path.exists():
                    assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.1)
                with pymysql.connect(
                    unix_socket=str(socket_path), user="root", autocommit=True
                ) as connection:
                    connection.query("CREATE DATABASE shop CHARACTER SET utf8mb4")
                    connection.select_db("shop")
                    yield connection
            finally:
                server.kill()


@contextmanager
def start_spark(memory="4g", java_options="", master="local[*]", settings=None):
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory(prefix="awps-spark-") as directory:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        session = (
            SparkSession.builder.master(master)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.memory", memory)
            .config("spark.driver.extraJavaOptions", java_options)
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.sql.warehouse.dir", f"{directory}/warehouse")
            .config("spark.local.dir", f"{directory}/scratch")
            .config(map=settings or {})
            .getOrCreate()
        )
        session.sparkContext.setLogLevel("OFF")
        try:
            yield session
        finally:
            session.stop()


@pytest.fixture(scope="session")
def postgres_url():
    with start_postgres("fsync=off", "track_functions=pl") as url:
        yield url


@pytest.fixture(scope="session")
def spark():
    # Tests run many small queries once each, which an optimising compiler only delays.
    options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
    connect_server = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": find_free_port(),
    }
    # Spark flushes its parser cache at 30% of the heap, and parses slowly until it has refilled.
    with start_spark(memory="6g", java_options=options, settings=connect_server) as session:
        yield session


@contextmanager
def connect_spark_client(spark):
    """A Spark Connect client of the server in the fixture's JVM. The two sessions share the catalog."""
    # The usual builder would switch all of pyspark to Connect.
    from pyspark.sql.connect.session import SparkSession

    port = spark.conf.get("spark.connect.grpc.binding.port")
    session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()
    try:
        yield session
    finally:
        session.stop()
