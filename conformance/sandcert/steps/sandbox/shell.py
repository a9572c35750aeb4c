"""What steps use to speak to a sandbox."""

import hashlib
import re
import weakref
from typing import Any

from sandcert.contract.errors import SandboxGone
from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import Hung, Outcome, expect, show
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox import notation

AMPLE = 30.0
"""The time-out of a command that should end at once."""

_OWN_NAME = re.compile(r"(?<![A-Za-z0-9$])@(?=[a-z])")
_prefixes: weakref.WeakKeyDictionary[Trial, str] = weakref.WeakKeyDictionary()


def own(trial: Trial, text: str) -> str:
    """Turn each `@name` into a name that no other case uses, since cases take turns in a sandbox."""
    return _OWN_NAME.sub(_prefixes.setdefault(trial, trial.unique() + "-"), text)


def path_of(trial: Trial, written: str) -> str:
    """A path as a feature writes it, without its quotes."""
    return notation.spelled(own(trial, written)).decode()


def data_of(trial: Trial, written: str) -> bytes:
    return notation.data(own(trial, written))


def sh(sandbox: Sandbox, command: str) -> str:
    """What a command that must succeed prints, less the white space round it, which is not what is judged."""
    return succeeded(sandbox.run(command, timeout=AMPLE)).stdout.decode(errors="replace").strip()


def succeeded(result: Result) -> Result:
    expect(result.exit_code == 0 and not result.timed_out, "the command to succeed", told(result))
    return result


def told(result: Result) -> str:
    """A result in words."""
    ending = "a time-out" if result.timed_out else f"exit code {result.exit_code}"
    return f"{ending}, stdout {show(result.stdout)}, stderr {show(result.stderr)}"


def printf(data: bytes) -> str:
    """A command that prints `data`. It is plain ASCII, so a fault in quoting or encoding cannot bend it."""
    return "printf '" + "".join(chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in data) + "'"


def md5(data: bytes) -> str:
    """What `md5sum` says of `data`: the quickest sum that BusyBox has, and no adversary picks the data."""
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


def refused(outcome: Outcome[Any]) -> bool:
    """Whether the call raised an error. Silence is no refusal, and nor is calling a live sandbox gone."""
    return outcome.error is not None and not isinstance(outcome.error, Hung | SandboxGone)
