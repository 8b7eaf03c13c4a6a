"""Real processes on loopback that a test may kill, freeze, flush and restart."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from signal import SIGKILL

from tests.support.api import SECRET, wait_until

API_KEY = "sk-a-key-that-must-stay-secret"


def environment(model_url, **settings):
    settings = {"model": "agent", "judge_model": "judge", "jwt_secret": SECRET, "max_model_calls": 64, **settings}
    ours = {f"SKILLTRIAL_{name.upper()}": str(value) for name, value in settings.items()}
    return {**os.environ, "OPENAI_BASE_URL": model_url, "OPENAI_API_KEY": API_KEY, **ours}


class Skilltrial:
    """A `skilltrial` command that listens on a free port, with its log in a file."""

    def __init__(self, *arguments, env, directory, launcher=()):
        self._command = [*launcher, sys.executable, "-m", "skilltrial", *arguments, "--port", "0"]
        with tempfile.NamedTemporaryFile(dir=directory, suffix=".log", delete=False) as log:
            self._log = Path(log.name)
            self.process = subprocess.Popen(
                self._command, env=env, cwd=directory, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.output[-4000:], file=sys.stderr)

    @property
    def output(self):
        return self._log.read_text()

    @property
    def log(self):
        """Every whole line, each of which must be JSON."""
        lines = self.output.split("\n")[:-1]
        assert all(line.startswith("{") for line in lines), "\n".join(lines)
        return [json.loads(line) for line in lines]

    @property
    def url(self):
        """Waits until it serves."""

        def announced():
            assert self.process.poll() is None, self.output
            return next((line["url"] for line in self.log if "url" in line), None)

        return wait_until(announced, 60)

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        """The whole group, since a launcher's child would outlive the launcher."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, SIGKILL)
        self.process.wait()


def copy_the_source(folder):
    """A command that is started in this folder runs the copy."""
    for package in ("app", "workers", "skilltrial", "migrations"):
        shutil.copytree(Path(__file__).parents[2] / package, folder / package)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Redis:
    def __init__(self, directory):
        self._directory, self._port = directory, free_port()
        self.url = f"redis://127.0.0.1:{self._port}"

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self._process = subprocess.Popen(command, cwd=self._directory, stdout=subprocess.DEVNULL)
        wait_until(lambda: self.ask("PING") == "PONG")

    def stop(self):
        self._process.send_signal(signal.SIGKILL)
        self._process.wait()

    def ask(self, *command):
        reply = subprocess.run(["redis-cli", "-p", str(self._port), *command], capture_output=True, text=True)
        return reply.stdout.strip()


class Postgres:
    def __init__(self, directory):
        self._directory, self._port = directory, free_port()
        self.url = f"postgresql://postgres:a-database-password@127.0.0.1:{self._port}/postgres"
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(directory, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._directory} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments):
        # Debian keeps the server's programs off the PATH.
        found = max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), default=program)
        command = [found, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._directory, user=self._user, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def private_server(kind):
    # Not under pytest's temporary directory, which the postgres user may not enter.
    with tempfile.TemporaryDirectory() as directory:
        server = kind(directory)
        server.start()
        try:
            yield server
        finally:
            server.stop()
