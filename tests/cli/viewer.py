"""Runs `voxcone view`, and talks to it as its page does."""

import http.client
import json
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from program import BACKEND, HANG, PROGRAM, flags
from projector import Array


@dataclass(frozen=True)
class Viewer:
    address: str

    def send(
        self, path: str, body: bytes | None = None, **headers: str
    ) -> tuple[int, bytes, http.client.HTTPMessage]:
        """A path that does not start with a slash follows the secret."""
        parts = urlsplit(self.address)
        connection = http.client.HTTPConnection(parts.netloc, timeout=HANG)
        try:
            path = path if path.startswith("/") else parts.path + path
            connection.request("GET" if body is None else "POST", path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read(), answer.headers
        finally:
            connection.close()

    @contextmanager
    def asking(self, path: str, **request: object) -> Iterator[None]:
        """Sends a request, and hangs up at the end without its answer."""
        parts = urlsplit(self.address)
        with closing(http.client.HTTPConnection(parts.netloc, timeout=HANG)) as connection:
            connection.request("POST", parts.path + path, json.dumps(request))
            yield

    def post(self, path: str, **request: object) -> tuple[int, Any]:
        status, body, headers = self.send(path, json.dumps({"settings": {}, **request}).encode())
        if "X-Picture" not in headers:
            return status, json.loads(body or "null")
        width, height, _ = map(int, headers["X-Picture"].split(","))
        return status, np.frombuffer(body, np.float32).reshape(height, width)

    def ask(self, path: str, **request: object) -> Any:
        status, answer = self.post(path, **request)
        assert status == 200, answer
        return answer

    def values(self, **settings: str) -> dict[str, Any]:
        return dict(self.ask("state", settings=settings)["values"])

    def section(self, normal: int, index: int, step: int = 1, **settings: str) -> Array:
        count = np.delete(self.values(**settings)["size"]["numbers"], normal).tolist()
        cut = {"normal": normal, "index": index, "first": [0, 0], "count": count, "step": step}
        return np.asarray(self.ask("section", settings=settings, **cut))

    def run_ends(self) -> dict[str, Any]:
        deadline = time.monotonic() + HANG
        while (run := self.ask("status")["run"])["status"] == "running":
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return dict(run)


@contextmanager
def viewing(folder: Path, *inputs: object, **options: object) -> Iterator[Viewer]:
    command = [PROGRAM, "view", *map(str, inputs), "--no-open", *flags(backend=BACKEND, **options)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, process.stderr.read()
            yield Viewer(address)
        finally:
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=HANG)
        assert process.returncode == 0, errors
