"""One container. Docker has no lifetime and cannot end an exec, so two scripts inside the container do that."""

import contextlib
import functools
import io
import math
import posixpath
import secrets
import tarfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus

import requests
from docker import APIClient
from docker.errors import APIError, NotFound

from sandcert.contract.errors import SandboxGone, Unavailable, Unsupported
from sandcert.contract.sandbox import Result
from sandcert.drivers.docker.attachment import Attachment
from sandcert.drivers.docker.shells import MOST_INPUT, KeptShells
from sandcert.drivers.shell import MISSING, FilesByCommand, Output

Listener = Callable[[bytes], None]
_RENEWAL = ".sandcert-lifetime"
# Process 1, which no command can kill. A new line in the renewal file starts the time again.
# Without `command eval`, the shell would end as soon as the limit on processes refused it a fork.
TIMER = f"""
lifetime=$1 seen= end=
while read -r now _ </proc/uptime; do
    [ -f /{_RENEWAL} ] && read -r renewal </{_RENEWAL}
    [ "$renewal" = "$seen" ] || {{ seen=$renewal lifetime=${{renewal% *}} end=; }}
    : "${{end:=$((${{now%.*}} + lifetime))}}"
    [ "${{now%.*}}" -le "$end" ] || exit 0
    command eval sleep 1 2>/dev/null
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
        while True:
            try:
                return api.remove_container(container, force=True, v=True)
            except APIError as error:
                if error.status_code != HTTPStatus.CONFLICT:  # which means that another removal is under way
                    raise
            time.sleep(0.05)


def _kill(api: APIClient, container: str, mark: str, session: str = "none") -> None:
    with contextlib.suppress(APIError, requests.RequestException):
        api.exec_start(api.exec_create(container, ["sh", "-c", _KILL, "sh", session, mark])["Id"])


class DockerSandbox(FilesByCommand):
    def __init__(self, api: APIClient, container: str, folder: str) -> None:
        super().__init__()
        self.id = container
        self._api, self._folder = api, folder
        self._shells = KeptShells(api, container, folder, functools.partial(_kill, api, container))
        weakref.finalize(self, self._shells.close)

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
        self._shells.close()
        remove(self._api, self.id)

    def pause(self) -> None:
        self._shells.close()  # frozen, they would hold up a call that Docker refuses
        with self._calling():
            try:
                self._api.pause(self.id)
            except APIError:
                if self._api.info().get("CgroupDriver") == "none":
                    raise Unsupported("this engine has no cgroups, so it cannot pause a container") from None
                raise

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
            for name in self._api.inspect_container(self.id)["NetworkSettings"].get("Networks") or ():
                if name != "none":  # Podman has another name for its bridge
                    self._api.disconnect_container_from_network(self.id, name)

    def _run_for_file(self, script: str, stdin: bytes) -> Result:
        """Whatever goes wrong in a kept shell is tried again as an exec, which can say why."""
        with self._calling():
            answer = self._shells.ask(script, stdin, (0, MISSING)) if len(stdin) <= MOST_INPUT else None
        return answer or super()._run_for_file(script, stdin)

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
            _kill(self._api, self.id, mark, session)

        with self._calling(), contextlib.ExitStack() as stack:
            execution = self._api.exec_create(
                self.id,
                ["sh", "-c", _START, command],
                stdin=True,
                environment={**env, "SANDCERT_COMMAND": mark},
                workdir=posixpath.join(self._folder, cwd) if cwd else None,
            )["Id"]
            attachment, timer = stack.enter_context(contextlib.closing(Attachment(self._api, execution))), None
            for stderr, chunk in attachment.exchange(b"\n" + stdin, then_end=True):
                session, _, rest = chunk.partition(b"\n")
                if timer is None and not stderr and session.isdigit():
                    chunk, timer = rest, threading.Timer(timeout, stop, [session.decode()])
                    timer.daemon = True
                    timer.start()
                    stack.callback(timer.join)
                    stack.callback(timer.cancel)
                output.add(chunk, stderr=stderr)
                if listeners and chunk:
                    listeners[stderr](chunk)
            while (state := self._api.exec_inspect(execution))["Running"]:  # it may have closed its streams early
                time.sleep(0.02)
        if (state["ExitCode"] == 128 + 9 or timer is None) and not self.alive():
            raise self._gone()
        return output.result(state["ExitCode"], timed_out.is_set())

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
