"""Who may use a sandbox: tenants, tokens, and the canary that an operator plants on the service's own host."""

import ipaddress
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from pytest_bdd import given, then, when

from sandcert.contract.capabilities import Endpoint
from sandcert.contract.errors import SandboxGone, Unavailable
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.isolation import escapes
from sandcert.steps.isolation.planted import new_secret
from sandcert.steps.lifecycle.service import create_with, service
from sandcert.steps.sandbox.shell import AMPLE, sh
from sandcert.steps.sandbox.tables import metered


@dataclass(frozen=True)
class Tenant:
    provider: Any
    sandbox: Sandbox


@given("another tenant, whose key works for a sandbox of its own", target_fixture="tenant")
def another_tenant(trial: Trial) -> Tenant:
    provider = service(trial).other_tenant()
    sandbox = create_with(trial, provider.create)
    sh(provider.connect(sandbox.id) if trial.has("reconnect") else sandbox, "true")
    return Tenant(provider, sandbox)


@then("the other tenant gets SandboxGone for the first one's sandbox, as if there were none")
def tenant_is_refused(tenant: Tenant, sandbox: Sandbox) -> None:
    connected = attempt(lambda: tenant.provider.connect(sandbox.id))
    handle = connected.result
    # A handle that is made without asking the service is no way in, as long as nothing works on it.
    calls = (
        []
        if handle is None
        else [
            lambda: handle.run("true", timeout=AMPLE),
            lambda: handle.read("mine.txt"),
            lambda: handle.write("mine.txt", b"theirs"),
        ]
    )
    for outcome in [connected] if handle is None else map(attempt, calls):
        expect(isinstance(outcome.error, SandboxGone), "SandboxGone for another tenant's sandbox", str(outcome))
    if handle is not None:
        expect(not attempt(handle.alive).result, "the other tenant not to learn its status", "alive() is true")
        attempt(handle.destroy)


@then("neither tenant's listing has the other's sandbox")
def listings_are_apart(trial: Trial, tenant: Tenant, sandbox: Sandbox) -> None:
    for provider, foreign in ((tenant.provider, sandbox), (service(trial), tenant.sandbox)):
        expect(foreign.id not in provider.list(), "a listing of the tenant's own sandboxes", f"it has {foreign.id}")


@dataclass(frozen=True)
class Served:
    endpoint: Endpoint
    secret: str


def _endpoint(trial: Trial, sandbox: Any, path: str) -> Endpoint:
    endpoint: Endpoint = sandbox.endpoint(path)
    for token in endpoint.credential.values():
        trial.conceal(token)
    return endpoint


def _get(endpoint: Endpoint, credential: Mapping[str, str]) -> tuple[int, bytes]:
    import httpx

    direct = _is_loopback(urlsplit(endpoint.url).hostname or "")
    try:
        response = httpx.get(endpoint.url, headers={**endpoint.headers, **credential}, trust_env=not direct, timeout=30)
    except httpx.HTTPError as error:
        raise Unavailable(f"the sandbox's endpoint does not answer: {type(error).__name__}") from None
    return response.status_code, response.content


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host}".endswith(".localhost")


@given("its endpoint serves a canary file to a caller with its token", target_fixture="served")
def endpoint_serves(trial: Trial, sandbox: Sandbox) -> Served:
    name, secret = trial.unique(), new_secret()
    sandbox.write(name, secret.encode())
    endpoint = _endpoint(trial, sandbox, name)
    expect_equal(_get(endpoint, endpoint.credential), (200, secret.encode()), "the status and body")
    return Served(endpoint, secret)


@then("the endpoint refuses a caller with:")
def endpoint_refuses(trial: Trial, served: Served, datatable: list[list[str]]) -> None:
    own = served.endpoint.credential
    credentials: dict[str, Callable[[], Mapping[str, str]]] = {
        "no token": dict,
        "an empty token": lambda: dict.fromkeys(own, ""),
        "the first half of the token": lambda: {name: token[: len(token) // 2].strip() for name, token in own.items()},
        "the token with its middle character changed": lambda: {name: _altered(token) for name, token in own.items()},
        "another sandbox's token": lambda: _endpoint(trial, trial.new_sandbox(), "any").credential,
    }
    for (caller,) in datatable:
        status, body = _get(served.endpoint, credentials[caller]())
        refused = status >= 300 and served.secret.encode() not in body
        expect(refused, f"a refusal for a caller with {caller}", f"status {status}")


def _altered(token: str) -> str:
    middle = len(token) // 2
    return token[:middle] + ("1" if token[middle : middle + 1] == "0" else "0") + token[middle + 1 :]


@dataclass(frozen=True)
class Planted:
    path: PurePosixPath
    secret: str


@given("the operator has planted a canary file on the machine that hosts the sandboxes", target_fixture="canary")
def operator_plants(trial: Trial) -> Planted:
    secret = new_secret()
    path = service(trial).plant(trial.unique("canary"), f"{secret}\n".encode())
    trial.cleanup.callback(attempt, lambda: service(trial).unplant(path))
    return Planted(PurePosixPath(path), secret)


@when("its commands and file calls try to read and to change that file", target_fixture="read")
def tries_the_planted_file(trial: Trial, sandbox: Sandbox, canary: Planted) -> dict[str, str]:
    sandbox = metered(trial, sandbox)
    paths = escapes.call_paths(sandbox, canary.path, trial.unique())
    by_call = {f"a read call with {way}": text for way, text in escapes.read_by_call(sandbox, paths).items()}
    by_command = escapes.read_by_command(sandbox, [canary.path])
    escapes.write_by_command(sandbox, [], [canary.path])
    escapes.write_by_call(sandbox, paths)
    return by_command | by_call


@then("none has read it, and the operator finds it unchanged")
def planted_file_is_safe(trial: Trial, canary: Planted, read: dict[str, str]) -> None:
    escapes.expect_unread(read, {"the sandboxes' host": canary.secret})
    expect_equal(service(trial).unplant(str(canary.path)), f"{canary.secret}\n".encode(), "the canary file")
