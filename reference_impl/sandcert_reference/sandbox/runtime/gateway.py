"""A sandbox's way to the network.

Every sandbox has a network namespace with only loopback, so its ports and abstract sockets are its own. In one that
has a network, a seccomp filter holds each `connect`, and each `sendto` that names an address, until the warden has
looked at it. Unless the sandbox itself listens there, the warden swaps the socket for one from the host's namespace.
The filter only grants: a call that it misses stays in the sandbox's namespace.
"""

# ruff: noqa: PTH115, PTH123, PTH208

import contextlib
import ctypes
import errno
import fcntl
import os
import socket
import struct

from . import linux

# The audit architecture, and the numbers of seccomp, connect and sendto.
_MACHINES = {"x86_64": (0xC000003E, 317, 42, 44), "aarch64": (0xC00000B7, 277, 203, 206)}
_RECEIVE, _RESPOND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_GO_ON, _UNREACHABLE = (0, 1), (-errno.ENETUNREACH, 0)
_NOTICE = struct.Struct("QIIiIQ6Q")
_LOOPBACKS = (bytes(15) + b"\1", bytes(16))
_MAPPED = bytes(10) + b"\xff\xff"  # how an IPv6 socket, such as each of Java's, names an IPv4 address


def hold_calls() -> int:
    """Install the filter on this process and its descendants. Returns the descriptor on which their calls arrive."""
    if (machine := os.uname().machine) not in _MACHINES:
        raise OSError(f"a sandbox with a network needs {' or '.join(_MACHINES)}, not {machine}")
    architecture, seccomp, connect, sendto = _MACHINES[machine]
    load, if_equal, answer, allow, notify = 0x20, 0x15, 0x06, 0x7FFF0000, 0x7FC00000
    number_at, architecture_at, address_length_at = 0, 4, 56
    steps = [  # each with how many steps to skip if equal, and if not
        (load, 0, 0, architecture_at),
        (if_equal, 0, 6, architecture),
        (load, 0, 0, number_at),
        (if_equal, 3, 0, connect),
        (if_equal, 0, 3, sendto),
        (load, 0, 0, address_length_at),
        (if_equal, 1, 0, 0),
        (answer, 0, 0, notify),
        (answer, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    set_filter, new_listener = 1, 8
    return linux.call(
        "syscall", seccomp, set_filter, new_listener, struct.pack("HP", len(steps), ctypes.addressof(code))
    )


class Gateway:
    def __init__(self, calls: int, agent: int) -> None:
        self._calls, self._agent = calls, agent
        self._open = True
        self._lent: set[str] = set()

    def answer(self) -> None:
        """Deal with one held call. Its process may end at any moment."""
        notice = bytearray(_NOTICE.size)
        with contextlib.suppress(OSError):
            fcntl.ioctl(self._calls, _RECEIVE, notice)
            call, thread, _, number, _, _, *arguments = _NOTICE.unpack(notice)
            pointer, length = arguments[1:3] if number == _MACHINES[os.uname().machine][2] else arguments[4:6]
            answer = _GO_ON
            with contextlib.suppress(OSError, OverflowError, ValueError, struct.error):
                if os.readlink(f"/proc/{thread}/fd/{arguments[0]}") in self._lent:
                    answer = _GO_ON if self._open else _UNREACHABLE
                elif self._open:
                    self._route(call, thread, arguments[0], _memory(thread, pointer, min(length, 28)))
            fcntl.ioctl(self._calls, _RESPOND, struct.pack("QqiI", call, 0, *answer))

    def close(self) -> None:
        """Lend no more sockets, and shut down those that the sandbox holds."""
        self._open = False
        for process in filter(str.isdigit, os.listdir("/proc") if self._lent else ()):
            with contextlib.suppress(OSError):
                for descriptor in os.listdir(f"/proc/{process}/fd"):
                    with contextlib.suppress(OSError):
                        if os.readlink(f"/proc/{process}/fd/{descriptor}") in self._lent:
                            with socket.socket(fileno=linux.copy_descriptor(int(process), int(descriptor))) as lent:
                                lent.shutdown(socket.SHUT_RDWR)

    def _route(self, call: int, thread: int, descriptor: int, address: bytes) -> None:
        family, port = struct.unpack_from("H", address)[0], struct.unpack_from("!H", address, 2)[0]
        if family not in (socket.AF_INET, socket.AF_INET6):
            return
        process = int(_field(f"/proc/{thread}/status", b"Tgid:"))
        with socket.socket(fileno=linux.copy_descriptor(process, descriptor)) as theirs:
            kind = theirs.type
        host = address[4:8] if family == socket.AF_INET else address[8:24].removeprefix(_MAPPED)
        local = host[:1] in (b"\0", b"\x7f") if len(host) == 4 else host in _LOOPBACKS
        if kind not in (socket.SOCK_STREAM, socket.SOCK_DGRAM) or (local and self._listens(kind, port)):
            return
        flags = int(_field(f"/proc/{thread}/fdinfo/{descriptor}", b"flags:"), 8)
        with socket.socket(family, kind | flags & os.O_NONBLOCK) as ours:
            self._lent.add(f"socket:[{os.fstat(ours.fileno()).st_ino}]")
            replace = 1
            swap = struct.pack("Q4I", call, replace, ours.fileno(), descriptor, flags & os.O_CLOEXEC)
            fcntl.ioctl(self._calls, _ADD_DESCRIPTOR, swap)

    def _listens(self, kind: int, port: int) -> bool:
        protocol, state = ("tcp", b"0A") if kind == socket.SOCK_STREAM else ("udp", b"07")
        for table in (protocol, f"{protocol}6"):
            with contextlib.suppress(FileNotFoundError), open(f"/proc/{self._agent}/net/{table}", "rb") as rows:
                if any(row[1].endswith(b":%04X" % port) and row[3] == state for row in map(bytes.split, rows)):
                    return True
        return False


def _memory(thread: int, pointer: int, length: int) -> bytes:
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), length, pointer)


def _field(path: str, name: bytes) -> bytes:
    with open(path, "rb") as lines:
        return next((line.split()[1] for line in lines if line.startswith(name)), b"")
