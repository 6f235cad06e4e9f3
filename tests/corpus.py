"""A small corpus in CSED's layout, made of our own sentences."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from discern_core.corpora import written

PAIRS = written.pairs("corpus/pairs-2.tsv")
TRAIN_C, TRAIN_R, DEV, TEST = PAIRS[:12], PAIRS[12:32], PAIRS[32:36], PAIRS[36:44]
# In CSED-C's training file, and a variant of a test sentence.
LEAK = TEST[0]


def write(folder):
    for part in ("CSED-R", "CSED-C"):
        (folder / part).mkdir(parents=True)
    for split, pairs in (("train", TRAIN_R), ("dev", DEV), ("test", TEST)):
        rows = [f"1\t{pair.wrong}\n" if n % 2 else f"0\t{pair.right}\n" for n, pair in enumerate(pairs)]
        (folder / "CSED-R" / f"{split}.tsv").write_text("".join(rows), encoding="utf-8")
    for split, pairs in (("train", [*TRAIN_C, LEAK]), ("dev", DEV), ("test", DEV)):
        rows = [{"id": f"own-{n}", "source": pair.wrong, "target": [pair.right]} for n, pair in enumerate(pairs)]
        (folder / "CSED-C" / f"{split}.json").write_text(json.dumps(rows), encoding="utf-8")
    return folder


@contextmanager
def published(folder):
    """Yield the address of a server on loopback that serves `folder`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
