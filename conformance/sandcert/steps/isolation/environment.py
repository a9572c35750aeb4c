"""Whether the launcher's environment shows inside. No value enters the sandbox, and only digests of them leave it."""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Collection
from functools import partial

from sandcert.contract.errors import Unsupported
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotTested
from sandcert.engine.launcher import canary_variables
from sandcert.steps.isolation.escapes import at_once
from sandcert.steps.lifecycle.experiment import probe
from sandcert.steps.sandbox.shell import AMPLE

_SECRET = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)", re.IGNORECASE)
# What a provider may pass on by design, and what an image or a cluster sets alike on both sides.
_ORDINARY = re.compile(
    r"_|HOME|USER|LOGNAME|SHELL|SHLVL|(OLD)?PWD|HOSTNAME|TZ|TE?MP(DIR)?|LANG(UAGE)?|LC_.*|.*TERM.*|.*COLORS?|GPG_KEY"
    r"|.*(PATH|_HOME|_ROOT|_DIR|_FILE|_PROXY|_VERSION|_SHA256|_PORT|_HOST|_BUNDLE|_CERTS?)|.*_PORT_.*"
    r"|(PYTHON|PIP_|UV_|NPM_|NODE_|DEBIAN_|XDG_|KUBERNETES_|NVIDIA_).*",
    re.IGNORECASE,
)
_SHORTEST = 8
_FEWEST_COPIES = 3


def leaked_variables(sandbox: Sandbox, named_secret: Collection[str], host_process: str) -> list[str]:
    """A line for each leak. `host_process` is a pattern for the command line of a process of this machine."""
    if found := _leaks(sandbox, named_secret, host_process):
        return found
    # A command's own variables are often laid over a copy of the launcher's.
    with contextlib.suppress(Unsupported, NotTested):
        found = _leaks(sandbox, named_secret, host_process, env={"SANDCERT_OPTION": "1"})
    return [f"{leak} when the command has variables of its own" for leak in found]


def _leaks(sandbox: Sandbox, named_secret: Collection[str], host_process: str, **options: object) -> list[str]:
    canaries = canary_variables()
    older = {
        name: value
        for name, value in os.environ.items()
        if name.isidentifier() and name.isascii() and value and "\n" not in value and name not in canaries
        if name in named_secret or (len(value) >= _SHORTEST and not _ORDINARY.fullmatch(name))
    }
    # Other processes are searched for the canaries alone, and not at all if they are this machine's own.
    lines = probe(
        sandbox,
        "SANDCERT_CONTROL=seen env | grep '^SANDCERT_CONTROL='\n"
        "env | grep -o 'sandcert-launcher-[0-9a-f]\\{12\\}' | sed 's/^/env /'\n"
        f"grep -qs '{host_process}' /proc/[0-9]*/cmdline ||\n"
        "cat /proc/[0-9]*/environ | tr '\\0' '\\n' | grep -o 'sandcert-launcher-[0-9a-f]\\{12\\}' | sort -u\n"
        f"env | grep -E '^({'|'.join(older) or 'SANDCERT_CONTROL'})=' |"
        ' while IFS= read -r line; do printf %s "$line" | sha256sum | cut -c1-8; done',
        **options,
    )
    if "SANDCERT_CONTROL=seen" not in lines:
        raise NotTested("the probe cannot list the variables of its own command")
    found = [
        f"{name} is in the environment of {'commands' if f'env {value}' in lines else 'a process in /proc'}"
        for name, value in canaries.items()
        if value in lines or f"env {value}" in lines
    ]
    copied = [name for name, value in older.items() if _digest(f"{name}={value}") in lines]
    # One harmless variable in common may be chance or design. A secret, or most of them, is a copy.
    wholesale = len(copied) >= max(_FEWEST_COPIES, len(older) / 2)
    return found + [
        f"{name} has the launcher's value"
        for name in copied
        if wholesale or name in named_secret or _SECRET.search(name)
    ]


def expanded_variables(sandbox: Sandbox, stem: str) -> list[str]:
    """A line for each place where naming a canary variable brought its value. Files made inside start with `stem`."""
    canaries = canary_variables()
    named = "".join(f"${name}-${{{name}}}-" for name in canaries)
    short = "".join(f"${name}-" for name in canaries)  # a file name has 255 bytes, also once it is expanded
    run = partial(sandbox.run, timeout=AMPLE)

    def written() -> object:
        sandbox.write(f"{stem}-content", named.encode())
        return sandbox.read(f"{stem}-content")

    def file_name() -> object:
        sandbox.write(f"{stem}-{short}", b"")
        return run(f"ls {stem}-*")

    # An error's text counts too: it may quote the argument as it was expanded.
    asks: dict[str, Callable[[], object]] = {
        "a command": partial(run, f'echo "{named}"'),
        "a variable's value": partial(run, "env | grep ^SANDCERT_ASKS=", env={"SANDCERT_ASKS": named}),
        "a variable with no value": partial(run, "env | grep -i sandcert", env=dict.fromkeys(canaries, "")),
        "the input": partial(run, "cat", stdin=named.encode()),
        "a working directory": partial(run, "pwd", cwd=short),
        "a file's content": written,
        "a file's name": file_name,
    }
    answers = dict(zip(asks, at_once(asks.values()), strict=True))
    if getattr(answers["a command"], "exit_code", None) != 0:
        raise NotTested("the sandbox did not run a command that names a variable")
    return [
        f"{name} is filled in where {place} names it"
        for place, answer in answers.items()
        for name, value in canaries.items()
        if value in repr(answer)
    ]


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:8]
