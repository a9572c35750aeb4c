"""The work of a Mac node: build, check the product with Apple's tools, and sign a receipt for it."""

import hashlib
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sandcert.contract.errors import Unavailable, UsageError
from sandcert.evidence.mac import apple_tools, receipt
from sandcert.evidence.mac.apple_tools import Call
from sandcert.evidence.mac.policy import Policy
from sandcert.evidence.mac.product import verify
from sandcert.evidence.mac.receipt import Receipt, ToolResult
from sandcert.evidence.mac.verdict import Kind
from sandcert.text import conceal, environment_secrets, redact, secrets_in

_TOOL_SECONDS = 600
_KEPT_OUTPUT = 4000  # characters from the end, where the tools give their verdict


@dataclass(frozen=True)
class Job:
    task_id: str
    input_version: str
    policy: Policy
    notarized: bool
    build_log: Path


def require_mac() -> None:
    if platform.system() != "Darwin":
        raise UsageError(
            f"mac-node runs only on macOS, and this is {platform.system()}. "
            "To check a signature here, use sandcert verify-mac."
        )


def build(arguments: Sequence[str], log: Path) -> ToolResult:
    """Run xcodebuild into `log`. It prints its arguments and its whole environment, so secrets are taken out."""
    quoted = (re.sub("=(.*)", r'="\1"', argument) for argument in arguments)  # a value may have spaces
    conceal(secrets_in(" ".join(quoted)))
    call, secrets = Call("xcodebuild", tuple(arguments)), environment_secrets()
    # A key in PEM form comes a line at a time.
    secrets += [line for secret in secrets if "\n" in secret for line in secret.splitlines() if len(line) >= 16]
    tail = ""
    command = _found(call)
    with (
        log.open("w", encoding="utf-8") as file,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():
            clean = redact(line, secrets)
            file.write(clean)
            tail = (tail + clean)[-_KEPT_OUTPUT:]
    return _result(call, process.returncode, tail)


def pack(bundle: Path, archive: Path) -> None:
    """A receipt names one file's hash, so a bundle travels as a zip. ditto keeps its links."""
    _ditto("-c", "-k", "--sequesterRsrc", "--keepParent", str(bundle.resolve()), str(archive.resolve()))


def attest(product: Path, job: Job, node_id: str, key: Ed25519PrivateKey, built: Sequence[ToolResult]) -> Receipt:
    """A receipt is signed for a bad product too: it records the failure, and every reader refuses it."""
    require_mac()
    with tempfile.TemporaryDirectory(prefix="sandcert-") as work:
        # The tools judge a private copy, so that what they saw is what is hashed.
        copy = Path(work, "product", product.name)
        copy.parent.mkdir()
        shutil.copy(product, copy)
        product_sha256 = _sha256(copy)
        tools = [*built, _run(apple_tools.XCODE_VERSION), *_check(copy, job, Path(work, "unpacked"))]
    unsigned = Receipt(
        node_id=node_id,
        node_os=receipt.MACOS,
        node_os_version=platform.mac_ver()[0],
        task_id=job.task_id,
        input_version=job.input_version,
        product_sha256=product_sha256,
        build_log_sha256=_sha256(job.build_log),
        tools=tuple(tools),
        time=datetime.now(UTC).replace(microsecond=0),
    )
    return receipt.sign(unsigned, key)


def _check(product: Path, job: Job, unpacked: Path) -> Iterator[ToolResult]:
    verdict = verify(product, job.policy)
    arguments = ("verify-mac", "--team", job.policy.team_id, "--policy", job.policy.kind)
    yield _result(Call("sandcert", arguments), 0 if verdict.ok else 1, verdict.reason)
    if not verdict.items:
        return  # refused as a whole, as a zip that escapes its folder is: nothing may unpack it
    items = [product]
    if [code.path for code in verdict.code] != [""]:  # not one bare Mach-O file, so a zip
        _ditto("-x", "-k", str(product), str(unpacked))
        items = [unpacked / item for item in verdict.items]
    gatekeeper = False
    if job.notarized and job.policy.kind is Kind.DEVELOPER_ID:
        yield (status := _run(apple_tools.GATEKEEPER_STATUS))
        gatekeeper = status.status == "pass"
    for item in items:
        yield from map(_run, apple_tools.checks(item, job.policy, notarized=job.notarized, gatekeeper=gatekeeper))


def _ditto(*arguments: str) -> None:
    result = _run(Call("ditto", arguments))
    if result.status != "pass":
        raise Unavailable(f"ditto failed: {result.output}")


def _run(call: Call) -> ToolResult:
    try:
        done = subprocess.run(
            _found(call),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,  # codesign and spctl answer on standard error
            encoding="utf-8",
            errors="replace",
            timeout=_TOOL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"{call.tool} gave no answer in {_TOOL_SECONDS} s") from None
    return _result(call, done.returncode, done.stdout)


def _found(call: Call) -> list[str]:
    if not shutil.which(call.command[0]):
        raise UsageError(f"{call.command[0]} is not on PATH: install Xcode")
    return call.command


def _result(call: Call, exit_code: int, output: str) -> ToolResult:
    secrets = environment_secrets()
    return ToolResult(
        tool=call.tool,
        arguments=tuple(redact(argument, secrets) for argument in call.arguments),
        exit_code=exit_code,
        status=call.judge(exit_code, output),
        output=redact(output, secrets).strip()[-_KEPT_OUTPUT:],
    )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
