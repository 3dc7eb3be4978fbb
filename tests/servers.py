"""Real servers on loopback, for the length of a test."""

import email
import email.policy
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from uuid import uuid4

import psutil
import pytest
import sqlalchemy as sa
from aiosmtpd.controller import Controller

from forecasting_lib.sql import connect_engine
from tests.projects import POSTGRES

# A server may bind its port long after it got it. So no port is given twice, no two pytest workers share one,
# and all lie below those that the kernel gives to outgoing connections.
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
PORTS = list(range(20_000 + WORKER, 32_768, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))))
random.shuffle(PORTS)


def free_port():
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", PORTS.pop()))
            return probe.getsockname()[1]


def wait_for(condition, seconds=120, what="a condition"):
    deadline, error = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if found := condition():
                return found
        except Exception as raised:
            error = raised
        time.sleep(0.3)
    raise TimeoutError(f"Waited {seconds} s for {what}: {error!r}")


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(signal.SIGKILL)
    process.wait()


@contextmanager
def started(command, log, environment=None):
    with open(log, "a") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | (environment or {}))
    try:
        yield process
    finally:
        if (process.poll() or 0) > 0:
            print(f"{log.name} ended with exit code {process.returncode}:\n{log.read_text()[-3000:]}")
        kill_tree(process)


@contextmanager
def new_database():
    name = f"test_{uuid4().hex}"
    with connect_engine(POSTGRES).connect().execution_options(isolation_level="AUTOCOMMIT") as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        yield sa.make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def program(name):
    if not (found := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        pytest.skip(f"{name} is not installed")
    return found


@contextmanager
def pgbouncer(url):
    """Gives the URL of that database behind a pool of one session, which is lent for a transaction at a time."""
    url, port = sa.make_url(url), free_port()
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        (folder / "users").write_text(f'"{url.username}" "{url.password}"')
        (folder / "settings").write_text(
            f"[databases]\n* = host={url.host} port={url.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )
        as_user = ["--user", "nobody"] if os.geteuid() == 0 else []
        with started([program("pgbouncer"), *as_user, folder / "settings"], folder / "log"):
            pooled = url.set(port=port).render_as_string(hide_password=False)
            wait_for(lambda: connect_engine(pooled).connect().close() or True, 30, "PgBouncer")
            yield pooled


@contextmanager
def mariadb():
    """Gives the URL of an empty database."""
    port, password = free_port(), uuid4().hex
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        options += ["--user=root"] * (os.geteuid() == 0)
        subprocess.run(
            [program("mariadb-install-db"), *options, "--skip-test-db"], check=True, capture_output=True
        )
        (folder / "start.sql").write_text(
            f"CREATE DATABASE shop;\nGRANT ALL ON shop.* TO tester@'127.0.0.1' IDENTIFIED BY '{password}';\n"
        )
        options += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        options += ["--skip-name-resolve", f"--init-file={folder}/start.sql"]
        with started([program("mariadbd"), *options], folder / "log"):
            url = f"mysql+pymysql://tester:{password}@127.0.0.1:{port}/shop"
            wait_for(lambda: connect_engine(url).connect().close() or True, 60, "MariaDB")
            yield url


@contextmanager
def file_server(folder):
    """Serves a folder over HTTP, and gives its host and port. A path with `forbidden` in it gets a 403."""

    class Handler(SimpleHTTPRequestHandler):
        def send_head(self):
            return self.send_error(403) if "forbidden" in self.path else super().send_head()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@contextmanager
def s3_server():
    """Gives the environment that points s3fs at it. It has a bucket named `bucket`."""
    import boto3
    from moto.s3.models import s3_backends
    from moto.server import ThreadedMotoServer
    from s3fs import S3FileSystem

    S3FileSystem.clear_instance_cache()  # or it would still point at an earlier server
    s3_backends.reset()  # its buckets outlive a server
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    url = f"http://127.0.0.1:{port}"
    boto3.client(
        "s3", "us-east-1", endpoint_url=url, aws_access_key_id="test", aws_secret_access_key="test"
    ).create_bucket(Bucket="bucket")
    try:
        yield {
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        server.stop()


@contextmanager
def mail_server(down=()):
    """Gives its port and its mails. It refuses them while "mail" is in `down`."""
    mails = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            if "mail" in down:
                return "451 Try again later"
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    controller = Controller(Handler(), "127.0.0.1", free_port())
    controller.start()
    try:
        yield controller.port, mails
    finally:
        controller.stop()


@contextmanager
def webhook_server(down=()):
    """Gives its port, and the JSON bodies that it accepted by path. A path in `down` gets a 500."""
    received = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path not in down:
                received.setdefault(self.path, []).append(body)
            self.send_response(500 if self.path in down else 200)
            self.end_headers()
            self.wfile.write(b"error" if self.path in down else b"ok")

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, received
        server.shutdown()
