"""OpenAI-compatible servers on loopback, as context managers: a real one and a scripted stand-in."""

import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# Steps of a script. Other steps: text to stream, an HTTP status, a dict to send as the delta,
# bytes to send as they are, or a function to call at that point (an Event's `wait`, say).
STALL = object()  # Send nothing until the client hangs up.
KEEP_ALIVE = object()  # Send only comment lines until the client hangs up.
DROP = object()  # Close the connection in mid-reply.
LENGTH = object()  # End the reply as if at the length cap.


@contextmanager
def transformers_server(model=SMOL):
    """Yield the base URL of `transformers serve` running `model`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
        try:
            deadline = time.monotonic() + 300
            while not _listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"transformers serve did not start:\n{log.read().decode()}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class StandIn:
    """`script` is a list of steps for every request, or a function from the prompt to such a list."""

    script: object
    models: tuple
    url: str = ""
    bodies: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    hung_up: threading.Event = field(default_factory=threading.Event)
    closing: bool = False

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.bodies]


@contextmanager
def stand_in_server(script=("是",), models=("stand-in",)):
    """Yield a running StandIn, whose script may be changed between requests."""
    state = StandIn(script, models)
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.state, state.url = state, f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield state
        finally:
            state.closing = True
            server.shutdown()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._record_headers()
        found = self.path == "/v1/models"
        self._json(200 if found else 404, {"data": [{"id": name} for name in self.server.state.models]})

    def do_POST(self):
        state = self.server.state
        if not (sent := self.rfile.read(int(self.headers["Content-Length"]))):
            return  # The client hung up between headers and body.
        body = json.loads(sent)
        self._record_headers()
        state.bodies.append(body)
        steps = state.script(body["messages"][-1]["content"]) if callable(state.script) else state.script
        with suppress(ConnectionError):
            self._follow(steps if self.path == "/v1/chat/completions" else [404])

    def _record_headers(self):
        self.server.state.headers.append({name.title(): value for name, value in self.headers.items()})

    def _follow(self, steps):
        self.started = False
        for step in steps:
            if step is STALL or step is KEEP_ALIVE:
                return self._wait_for_hang_up(chatter=step is KEEP_ALIVE)
            if step is DROP:
                return None
            if step is LENGTH:
                return self._chunk({}, "length")
            if isinstance(step, int):
                # Real servers, too, quote a key that they refuse.
                return self._json(step, {"error": {"message": f"Refused: {self.headers['Authorization']}"}})
            if callable(step):
                step()
            elif isinstance(step, bytes):
                self._send(step)
            else:
                self._chunk(step if isinstance(step, dict) else {"content": step})
        self._chunk({}, "stop")
        return self._send(b"data: [DONE]\n\n")

    def _wait_for_hang_up(self, chatter):
        with suppress(ConnectionError):
            while not self.server.state.closing and not select.select([self.connection], [], [], 0.02)[0]:
                if chatter:
                    self._send(b": keep-alive\n\n")
        self.server.state.hung_up.set()

    def _chunk(self, delta, finish=None):
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        self._send(f"data: {json.dumps(chunk)}\n\n".encode())

    def _send(self, data):
        if not self.started:
            self._begin(200, "text/event-stream")
        self.wfile.write(data)

    def _json(self, status, value):
        self._begin(status, "application/json")
        self.wfile.write(json.dumps(value).encode())

    def _begin(self, status, content_type):
        self.started = True
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
