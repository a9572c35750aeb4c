"""Stands in for the tray program, which puts the gate's questions to a computer's owner."""

import json
import socketserver
import threading
from collections.abc import Sequence
from pathlib import Path

from sandcert.contract.platform.machines import Prompt


class Owner(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, socket: Path, answers: Sequence[str], *, patient: bool) -> None:
        super().__init__(str(socket), _Question)
        self.asked: list[Prompt] = []
        self.answers = iter(answers)
        self.last_word = None if patient else "timeout"  # what the tray says when its dialog has gone unanswered
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Question(socketserver.StreamRequestHandler):
    server: Owner

    def handle(self) -> None:
        question = json.loads(self.rfile.readline())
        self.server.asked.append(Prompt(path=question["path"], access=question["mode"]))
        if (answer := next(self.server.answers, self.server.last_word)) is None:
            self.rfile.read()  # until the agent gives up, after 30 s
        else:
            self.wfile.write(json.dumps({"response": answer}).encode() + b"\n")
