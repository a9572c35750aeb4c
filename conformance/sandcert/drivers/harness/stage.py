"""All that Harness talks to, on loopback: a scripted model, and one tool that runs a command in the sandbox.

The model speaks the Messages API's event stream. The tool is served over MCP's HTTP transport.
"""

import contextlib
import json
import secrets
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

SERVER, _TOOL = "sandbox", "run"
_SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}


class Stage:
    """`run` takes a command, and gives its output and whether the tool failed."""

    def __init__(self, run: Callable[[str], tuple[str, bool]]) -> None:
        self.next_command: str | None = None
        """What the model asks for when it is next called. With none, it ends the turn."""
        self.requests: list[dict[str, Any]] = []
        """Only the latest is kept."""
        self._run = run
        self._secret = secrets.token_urlsafe()  # other users of this machine can reach the port
        stage = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                with contextlib.suppress(ConnectionError):  # Harness is killed on purpose
                    stage._answer(self)

            def do_GET(self) -> None:
                self.send_error(405)  # MCP's way to say that the server sends nothing unasked

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/{self._secret}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, http: BaseHTTPRequestHandler) -> None:
        secret, _, route = http.path.removeprefix("/").partition("/")
        if not secrets.compare_digest(secret.encode(), self._secret.encode()):
            http.send_error(404)
            return
        request = json.loads(http.rfile.read(int(http.headers["Content-Length"])))
        if route == "mcp":
            kind, body = "application/json", json.dumps(self._mcp(request)) if "id" in request else ""
        else:
            self.requests[:] = [request]
            events = (f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in self._reply())
            kind, body = "text/event-stream", "".join(events)
        http.send_response(200 if body else 202)
        http.send_header("Content-Type", kind)
        http.send_header("Content-Length", str(len(body)))
        http.end_headers()
        http.wfile.write(body.encode())

    def _mcp(self, request: dict[str, Any]) -> dict[str, Any]:
        answer = {"jsonrpc": "2.0", "id": request["id"]}
        match request:
            case {"method": "initialize", "params": {"protocolVersion": version}}:
                server = {"name": SERVER, "version": "1"}
                return answer | {
                    "result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server}
                }
            case {"method": "tools/list"}:
                tool = {"name": _TOOL, "description": "Run a command in the sandbox.", "inputSchema": _SCHEMA}
                return answer | {"result": {"tools": [tool]}}
            case {"method": "tools/call", "params": {"arguments": {"command": str(command)}}}:
                text, failed = self._run(command)
                return answer | {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}
        return answer | {"error": {"code": -32601, "message": "no such method"}}

    def _reply(self) -> Iterator[dict[str, Any]]:
        command, self.next_command = self.next_command, None
        block: dict[str, Any] = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": "Done."}
        if command is not None:
            block = {"type": "tool_use", "id": secrets.token_hex(8), "name": f"mcp__{SERVER}__{_TOOL}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": secrets.token_hex(8), "type": "message", "role": "assistant", "content": [], "usage": usage}
        yield {"type": "message_start", "message": message}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        stop = "end_turn" if command is None else "tool_use"
        yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
        yield {"type": "message_stop"}
