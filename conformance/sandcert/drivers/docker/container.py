"""One container. Docker has no lifetime and cannot end an exec, so two scripts inside the container do that."""

import contextlib
import io
import math
import posixpath
import secrets
import socket
import tarfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from typing import Any

import requests
from docker import APIClient
from docker.errors import APIError, NotFound
from docker.utils.socket import STDERR, frames_iter

from sandcert.contract.errors import SandboxGone, Unavailable
from sandcert.contract.sandbox import Result
from sandcert.drivers.shell import FilesByCommand, Output

Listener = Callable[[bytes], None]
_RENEWAL = ".sandcert-lifetime"
# Process 1, which no command can kill. A new line in the renewal file starts the time again.
TIMER = f"""
lifetime=$1 seen= end=
while read -r now _ </proc/uptime; do
    [ -f /{_RENEWAL} ] && read -r renewal </{_RENEWAL}
    [ "$renewal" = "$seen" ] || {{ seen=$renewal lifetime=${{renewal% *}} end=; }}
    : "${{end:=$((${{now%.*}} + lifetime))}}"
    [ "${{now%.*}}" -le "$end" ] || exit 0
    sleep 1
done
"""
# It waits for a line, because the SDK loses output that arrives with the reply's headers. Then it names its session.
_START = 'read -r _; echo "$$"; exec sh -c -- "$0"'
# Ends the session $1 and whatever has inherited the mark $2. It stops them all first, so that none can fork away.
_KILL = """
session=$1 mark=$2 stopped=" "
while
    marked=" $(echo $(grep -ls "$mark" /proc/[0-9]*/environ)) " more=
    for process in /proc/[0-9]*; do
        read -r stat <"$process/stat" || continue
        set -- ${stat##*) }
        case "$stopped" in *" ${process#/proc/} "*) continue;; *" $2 "*) ;; *)
            case "$marked" in *" $process/environ "*) ;; *) [ "$4" = "$session" ] || continue;; esac;;
        esac
        kill -STOP "${process#/proc/}"
        stopped="$stopped${process#/proc/} " more=yes
    done
    [ "$more" ]
do :; done
kill -KILL $stopped
"""


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except (requests.ConnectionError, requests.Timeout) as error:
        raise Unavailable(f"the Docker engine does not answer: {error}") from None


def remove(api: APIClient, container: str) -> None:
    with translated(), contextlib.suppress(NotFound):
        try:
            api.remove_container(container, force=True, v=True)
        except APIError as error:
            if error.status_code != HTTPStatus.CONFLICT:  # which means that another removal is under way
                raise
            while api.inspect_container(container)["State"]["Status"] != "dead":
                time.sleep(0.05)


class DockerSandbox(FilesByCommand):
    def __init__(self, api: APIClient, container: str, folder: str) -> None:
        super().__init__()
        self.id = container
        self._api, self._folder = api, folder

    def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Result:
        return self._execute(command, timeout, stdin, cwd, env or {}, ())

    def stream(self, command: str, *, timeout: float, on_stdout: Listener, on_stderr: Listener) -> Result:
        return self._execute(command, timeout, b"", None, {}, (on_stdout, on_stderr))

    def alive(self) -> bool:
        with translated(), contextlib.suppress(NotFound):
            return bool(self._api.inspect_container(self.id)["State"]["Running"])
        return False

    def destroy(self) -> None:
        remove(self._api, self.id)

    def pause(self) -> None:
        with self._calling():
            self._api.pause(self.id)

    def resume(self, *, lifetime: float) -> None:
        line = f"{math.ceil(lifetime)} {secrets.token_hex(4)}\n".encode()
        member, archive = tarfile.TarInfo(_RENEWAL), io.BytesIO()
        member.size = len(line)
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.addfile(member, io.BytesIO(line))
        with self._calling():
            self._api.put_archive(self.id, "/", archive.getvalue())
            self._api.unpause(self.id)

    def deny_network(self) -> None:
        with self._calling():
            if "bridge" in self._api.inspect_container(self.id)["NetworkSettings"]["Networks"]:
                self._api.disconnect_container_from_network(self.id, "bridge")

    def _execute(
        self,
        command: str,
        timeout: float,
        stdin: bytes,
        cwd: str | None,
        env: Mapping[str, str],
        listeners: tuple[Listener, ...],
    ) -> Result:
        mark, output, timed_out = secrets.token_hex(8), Output(), threading.Event()

        def stop(session: str) -> None:
            timed_out.set()
            with contextlib.suppress(APIError, requests.RequestException):
                self._api.exec_start(self._api.exec_create(self.id, ["sh", "-c", _KILL, "sh", session, mark])["Id"])

        with self._calling(), contextlib.ExitStack() as stack:
            execution = self._api.exec_create(
                self.id,
                ["sh", "-c", _START, command],
                stdin=True,
                environment={**env, "SANDCERT_COMMAND": mark},
                workdir=posixpath.join(self._folder, cwd) if cwd else None,
            )["Id"]
            timer = None
            for number, chunk in self._frames(execution, b"\n" + stdin, stack):
                session, _, rest = chunk.partition(b"\n")
                if timer is None and number != STDERR and session.isdigit():
                    chunk, timer = rest, threading.Timer(timeout, stop, [session.decode()])
                    timer.daemon = True
                    timer.start()
                    stack.callback(timer.join)
                    stack.callback(timer.cancel)
                output.add(chunk, stderr=number == STDERR)
                if listeners and chunk:
                    listeners[number == STDERR](chunk)
            while (state := self._api.exec_inspect(execution))["Running"]:  # it may have closed its streams early
                time.sleep(0.02)
        if (state["ExitCode"] == 128 + 9 or timer is None) and not self.alive():
            raise self._gone()
        return output.result(state["ExitCode"], timed_out.is_set())

    def _frames(self, execution: str, stdin: bytes, stack: contextlib.ExitStack) -> Iterator[tuple[int, bytes]]:
        reader: Any = self._api.exec_start(execution, socket=True)
        stack.callback(reader._response.close)
        connection = getattr(reader, "_sock", reader)
        connection.settimeout(None)

        def feed() -> None:
            with contextlib.suppress(OSError):
                connection.sendall(stdin)
                connection.shutdown(socket.SHUT_WR)

        threading.Thread(target=feed, daemon=True).start()
        with contextlib.suppress(ConnectionResetError):  # the end of a command that left input unread
            yield from frames_iter(connection, tty=False)  # type: ignore[no-untyped-call]

    @contextlib.contextmanager
    def _calling(self) -> Iterator[None]:
        with translated():
            try:
                yield
            except APIError:
                if not self.alive():
                    raise self._gone() from None
                raise

    def _gone(self) -> SandboxGone:
        return SandboxGone(f"container {self.id} has ended")
