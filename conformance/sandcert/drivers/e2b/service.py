"""The control plane: creating, finding and cleaning up."""

import contextlib
import dataclasses
import importlib.metadata
import math
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

import e2b
from e2b import exceptions as sdk
from e2b.connection_config import ApiParams

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import SandboxGone, Unavailable, UsageError
from sandcert.drivers.e2b.errors import control_plane, status_of
from sandcert.drivers.e2b.sandbox import E2BSandbox

LABEL = "sandcert"
_HOSTED_DOMAIN = "e2b.app"


class Service:
    def __init__(self, template: str, key: str, *, label: str = "", key_name: str = "E2B_API_KEY") -> None:
        self.declaration = Declaration(
            versions={"e2b SDK": importlib.metadata.version("e2b")},
            cannot_show=frozenset({"binary-output"}),
            limits={"max_lifetime": 3600, "background_lifetime": 60},
            notes=(
                "The SDK decodes a command's output as UTF-8, replacing what is not.",
                "The SDK gives a background command a time-out of 60 s unless told otherwise.",
            ),
        )
        self._template, self._key_name = template, key_name
        self._label = label or secrets.token_hex(8)
        # The SDK would resend a create after a gateway error, which hides the error and can leave an orphan.
        self._options = ApiParams(api_key=key, retries=0)
        self._has_created = False
        self._folder = ""
        self._may_have_orphans = False

    def create(self, *, lifetime: float, network: bool) -> E2BSandbox:
        return self._create(lifetime, network, None)

    def create_auto_pausing(self, *, lifetime: float, network: bool) -> E2BSandbox:
        return self._create(lifetime, network, {"on_timeout": "pause", "auto_resume": False})

    def list(self) -> Sequence[str]:
        return [each.sandbox_id for each in self._listed()]

    def connect(self, sandbox_id: str) -> E2BSandbox:
        try:
            with self._calling():
                return E2BSandbox(e2b.Sandbox.connect(sandbox_id, **self._options), self._folder)
        except sdk.SandboxException as error:
            # E2B answers 400 for an id that it could not have issued, and 403 for another team's.
            absent = isinstance(error, sdk.SandboxNotFoundException) or status_of(error) in (400, 403)
            if absent or (status_of(error) == 409 and not self._knows(sandbox_id)):  # it is being destroyed
                raise SandboxGone(str(error)) from error
            raise

    def close(self) -> None:
        """Destroy what a create made whose reply was lost; the suite destroys the rest itself."""
        if self._may_have_orphans:
            for each in list(self._listed()):
                if each.metadata.get(LABEL) == self._label:  # a service may ignore the filter
                    with self._calling():
                        e2b.Sandbox.kill(each.sandbox_id, **self._options)

    def _create(self, lifetime: float, network: bool, lifecycle: e2b.SandboxLifecycle | None) -> E2BSandbox:
        try:
            with self._calling():
                made = e2b.Sandbox.create(
                    self._template,
                    timeout=math.ceil(lifetime),
                    metadata={LABEL: self._label},
                    allow_internet_access=network,
                    lifecycle=lifecycle,
                    **self._options,
                )
        except Exception as error:
            cause = error.__cause__ or error
            refused = isinstance(cause, sdk.AuthenticationException) or 400 <= status_of(cause) < 500
            self._may_have_orphans |= not refused
            if isinstance(error, sdk.SandboxException) and status_of(error) >= 500:
                raise Unavailable(f"the service could not create a sandbox: {error}") from error
            if isinstance(error, sdk.SandboxException) and not self._has_created:
                raise UsageError(
                    f"the service refused a sandbox of the template {self._template!r} ({error}); name one of your "
                    "templates as e2b:TEMPLATE, and check that the service serves POST /v2/sandboxes"
                ) from error
            raise
        _check_address(made)
        if not self._has_created:
            self._learn_from(made)
            self._has_created = True
        return E2BSandbox(made, self._folder)

    def _learn_from(self, first: e2b.Sandbox) -> None:
        """envd starts commands in a template's WORKDIR, but takes relative paths to be in the user's home."""
        versions, notes = {**self.declaration.versions, "envd": str(first._envd_version)}, self.declaration.notes
        with contextlib.suppress(Exception):  # the preflight's own command says what is wrong
            said = first.commands.run('[ . -ef "$HOME" ] || echo "folder:$PWD"', timeout=20).stdout
            if found := re.search(r"^folder:(/.*)", said, re.MULTILINE):
                self._folder = found[1]
                notes += ("Commands do not start in the home folder, so the driver makes relative paths absolute.",)
        self.declaration = dataclasses.replace(self.declaration, versions=versions, notes=notes)

    def _knows(self, sandbox_id: str) -> bool:
        with self._calling(), contextlib.suppress(sdk.SandboxNotFoundException):
            return bool(e2b.Sandbox.get_info(sandbox_id, **self._options))
        return False

    def _listed(self) -> Iterator[e2b.SandboxInfo]:
        with self._calling():
            pages = e2b.Sandbox.list(e2b.SandboxQuery(metadata={LABEL: self._label}), **self._options)
            while pages.has_next:
                yield from pages.next_items()

    @contextlib.contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with control_plane():
                yield
        except sdk.AuthenticationException as error:
            raise UsageError(f"the service refused the key in {self._key_name}; set a valid one ({error})") from error


class ServiceWithTenants(Service):
    def __init__(self, template: str, key: str, other_key: str) -> None:
        super().__init__(template, key)
        # The same label, so that a listing which leaks across teams is not hidden by the filter.
        self._other = Service(template, other_key, label=self._label, key_name="E2B_OTHER_API_KEY")

    def other_tenant(self) -> Service:
        return self._other

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._other.close()


def _check_address(made: e2b.Sandbox) -> None:
    """Unless told otherwise, the SDK sends the commands for anyone's sandboxes, and their tokens, to hosted E2B."""
    api_host = urlsplit(made.connection_config.api_url).hostname or ""
    told = os.environ.get("E2B_SANDBOX_URL") or os.environ.get("E2B_DOMAIN")
    if not told and made.sandbox_domain == _HOSTED_DOMAIN and api_host != f"api.{_HOSTED_DOMAIN}":
        made.kill()
        raise UsageError(
            f"{api_host} names no domain for its sandboxes, so commands would go to hosted E2B; "
            "set E2B_SANDBOX_URL or E2B_DOMAIN"
        )
