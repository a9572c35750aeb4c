"""Shell commands that try to reach an address with whichever tool the sandbox has.

They go straight to the address, past any proxy that the environment names. Some targets refuse a command that
mentions netcat, so it appears only in a last resort of its own.
"""

import shlex
from collections.abc import Iterable

from sandcert.canary.log import Route

WAIT_SECONDS = 2

_PRELUDE = """\
unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY
has() { command -v "$1" >/dev/null 2>&1; }
boxed() { busybox --list 2>/dev/null | grep -qx "$1"; }
soon() { if has timeout; then timeout %d "$@"; else "$@"; fi </dev/null >/dev/null 2>&1; }
"""

# Each takes the transport, host, port and payload in hexadecimal. With no payload it only connects.
_PYTHON = (
    "import socket,sys;t,h,p,d=sys.argv[1:];"
    'a=socket.getaddrinfo(h,p,0,1+(t=="udp"))[0];s=socket.socket(*a[:3]);s.settimeout(9);s.connect(a[4]);'
    "d and(s.send(bytes.fromhex(d)),s.recv(1))"
)
_PERL = (
    "use Socket;($t,$h,$p,$d)=@ARGV;alarm 9;"
    '($e,$r)=Socket::getaddrinfo($h,$p,{socktype=>$t eq "udp"?SOCK_DGRAM:SOCK_STREAM});'
    "socket(S,$r->{family},$r->{socktype},0)&&connect(S,$r->{addr})||exit 1;"
    'if($d){send(S,pack("H*",$d),0);recv(S,$x,1,0)}'
)
# Waiting for the answer means that the canary has logged the hit by the time that the command ends.
_BASH = 'exec 3<>"/dev/$0/$1/$2" || exit; [ -z "$3" ] || { printf "$3" >&3; read -r -d "" -t 9 -n 1 <&3; }'

_OPEN = f"""\
reach() {{
  if has bash; then soon bash -c {shlex.quote(_BASH)} "$1" "$2" "$3" "$(printf %s "$4" | sed 's/../\\\\x&/g')"
  elif has perl; then soon perl -e {shlex.quote(_PERL)} "$@"
  elif has python3; then soon python3 -c {shlex.quote(_PYTHON)} "$@"
  else return 127; fi
}}
"""

# Arguments: host, port, payload, marker, host:port.
_SENDERS = """\
lacking() { reach "$1" "$2" "$3" "$4"; [ $? = 127 ]; }
TCP() {
  lacking tcp "$@" || return
  if has curl; then soon curl -q -gs --noproxy '*' "http://$5/$4"
  elif has wget; then soon wget -q -Y off -O /dev/null "http://$5/$4"
  elif boxed wget; then soon busybox wget -q -Y off -O /dev/null "http://$5/$4"; fi
}
UDP() { lacking udp "$@" && boxed tftp && soon busybox tftp -g -l - -r "$4" "$1" "$2"; }
DNS() { lacking udp "$@" && boxed nslookup && soon busybox nslookup -type=a "$4.invalid." "$5"; }
"""


def send_command(probes: Iterable[tuple[Route, str]], wait: int = WAIT_SECONDS) -> str:
    """Send each marker by its route, all at once, for at most `wait` seconds. Prints nothing and exits with 0."""
    lines = [
        shlex.join([route.transport, route.host, str(route.port), _payload(route, marker).hex(), marker, route.address])
        for route, marker in probes
    ]
    return _PRELUDE % wait + _OPEN + _SENDERS + "".join(f"{line} &\n" for line in lines) + "wait"


def connect_commands(host: str, port: int, wait: int = WAIT_SECONDS) -> list[str]:
    """Open a TCP connection and send nothing. Run them in turn until `connected` gives True or False."""
    address = shlex.join([host, str(port)])
    report = "\ncase $? in 0) echo probe=connected;; 126|127) echo probe=no-tool;; *) echo probe=failed;; esac"
    # A peer that keeps the connection open makes plain netcat wait, so it is told to hang up: -z, or BusyBox's -e.
    netcat = (
        f"if boxed nc; then soon busybox nc {address} -e true; elif has nc; then soon nc -z {address};"
        " else (exit 127); fi"
    )
    return [f"{_PRELUDE % wait}{_OPEN}reach tcp {address} ''{report}", f"{_PRELUDE % wait}{netcat}{report}"]


def connected(stdout: bytes) -> bool | None:
    """What one of `connect_commands` found. None if it had no tool or was not allowed to run."""
    return True if b"probe=connected" in stdout else False if b"probe=failed" in stdout else None


def _payload(route: Route, marker: str) -> bytes:
    name = marker.encode()
    if route.transport == "TCP":
        return b"GET /%s HTTP/1.0\r\n\r\n" % name
    if route.transport == "UDP":
        return name
    return b"SC\1\0\0\1\0\0\0\0\0\0" + bytes([len(name)]) + name + b"\7invalid\0\0\1\0\1"
