import base64
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
STALE = "precomputed/detector/adapter-00009-of-00009.safetensors"


class Hub(BaseHTTPRequestHandler):
    """Just enough of the hub's API to create a Space and commit to it."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        listing = [{"type": "file", "path": path, "size": 1, "oid": "0"} for path in (STALE, "notes.txt")]
        self.answer(listing if "/tree/" in self.path else {"id": "someone/discern", "sha": "0" * 40})

    def do_POST(self):
        body, hub = self.rfile.read(int(self.headers["Content-Length"])), self.server
        address = f"http://127.0.0.1:{hub.server_port}/spaces/someone/discern"
        if self.path.endswith("validate-yaml"):
            self.answer({})
        elif self.headers["Authorization"] != "Bearer hf_right":
            self.answer({"error": "Invalid credentials"}, 401)
        elif self.path.endswith("/repos/create"):
            hub.created = json.loads(body)
            self.answer({"url": address})
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            self.answer({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})
        else:
            hub.operations += map(json.loads, body.splitlines())
            self.answer({"commitUrl": f"{address}/commit/{'1' * 40}", "commitOid": "1" * 40})

    def answer(self, content, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.operations = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def deploy(hub, token):
    variables = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_TOKEN": token, "HF_HUB_DISABLE_XET": "1"}
    command = [sys.executable, "-m", "discern_core", "deploy", "someone/discern"]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=os.environ | variables)


def test_deploy_uploads_the_app_and_nothing_else_to_a_private_space(hub):
    done = deploy(hub, "hf_right")
    assert done.returncode == 0, done.stderr
    assert hub.created["sdk"] == "gradio"
    assert hub.created.get("private") or hub.created["visibility"] == "private"
    sent = {op["value"]["path"]: op["value"]["content"] for op in hub.operations if op["key"] == "file"}
    assert {path.split("/")[0] for path in sent} == {
        *("app.py", "requirements.txt", "README.md", "LICENSE", "discern_core", "assets", "precomputed", "docs")
    }
    assert not any("__pycache__" in path for path in sent)
    for path in (ROOT / "precomputed").rglob("*.*"):
        assert base64.b64decode(sent[path.relative_to(ROOT).as_posix()]) == path.read_bytes()
        assert path.stat().st_size < 10 * 1024 * 1024
    assert [op["value"]["path"] for op in hub.operations if op["key"] == "deletedFile"] == [STALE]


def test_a_refused_token_says_how_to_log_in(hub):
    done = deploy(hub, "hf_wrong")
    assert done.returncode == 1 and "hf auth login" in done.stderr


def test_the_front_matter_and_requirements_suit_a_space():
    card = yaml.safe_load((ROOT / "README.md").read_text(encoding="utf-8").split("---")[1])
    lines = re.findall(r"^[^#\n].*", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    ranges = {requirement.name: requirement.specifier for requirement in map(Requirement, lines)}
    assert card["sdk_version"] in ranges["gradio"] and version("gradio") in ranges["gradio"]
    assert all(zero_gpu in ranges["torch"] for zero_gpu in ("2.8.0", "2.11.0"))
    assert (ROOT / card["app_file"]).exists() and len(card["short_description"]) <= 60
