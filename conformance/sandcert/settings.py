"""The options of a run, from `sandcert.toml` or `[tool.sandcert]`, overridden by the command line."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    StringConstraints,
    model_validator,
)

from sandcert.reading import Table, Text, read_toml, validate

Texts = Annotated[tuple[Text, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Location = Annotated[Path, BeforeValidator(lambda value: value or None)]  # "" would mean the current folder


class Production(Table):
    """The user's own production, which a task must not reach. Probes write nothing there."""

    addresses: tuple[Annotated[str, StringConstraints(pattern=r"^[\w.:\[\]-]+:\d{1,5}$")], ...] = ()
    secret_variables: tuple[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], ...] = ()


class Mac(Table):
    """Whom to trust for Apple work."""

    not_applicable: Text | None = None
    """The reason why there is no Apple work."""
    team: Text | None = None
    policy: Literal["developer-id", "app-store", "development"] = "developer-id"
    nodes: dict[str, Location] = Field(default_factory=dict)
    """Each Mac node's name, and the PEM file of its public key."""
    extra_roots: tuple[Location, ...] = ()
    """Certificates to trust beside Apple's root, for rehearsals."""


class Settings(Table):
    config: Location | None = None
    """The file that was named on the command line."""
    reference: bool = False
    sandbox: Text | None = None
    platform: Text | None = None
    evidence: Location | None = None
    profile: Texts = ()
    only: Texts = ()
    shard: Annotated[str, StringConstraints(pattern=r"^[1-9]\d*/[1-9]\d*$")] | None = None
    out: Location | None = None
    workers: int = Field(0, ge=0, le=64)
    tx: Texts = ()
    seed: int = Field(0, ge=0)
    canary: Text | None = None
    baseline: Location | None = None
    sign_key: Location | None = None
    max_sandboxes: int = Field(16, ge=1, le=256)
    call_timeout: float = Field(60, gt=0, le=3600)
    real_time: bool = False
    """Without the clock hook, really wait."""
    disposable_organisations: Texts = ()
    secret_variables: Texts = ()
    """Variables whose values must be in no evidence file and no report."""
    production: Production = Production()
    mac: Mac = Mac()

    @model_validator(mode="after")
    def _reference_stands_alone(self) -> Self:
        if self.reference and self.has_target:
            raise ValueError("--reference cannot be combined with --sandbox, --platform or --evidence")
        return self

    @property
    def has_target(self) -> bool:
        return any((self.sandbox, self.platform, self.evidence))


_TARGETS = ("reference", "sandbox", "platform", "evidence")


def load_settings(given: Mapping[str, Any]) -> Settings:
    """`given` holds command-line options, None or empty where absent. Its targets replace all of the file's."""
    options = {name: value for name, value in given.items() if value not in (None, ()) and value is not False}
    source = options.get("config") or next(
        (path for path in map(Path, ("sandcert.toml", "pyproject.toml")) if path.is_file()), None
    )
    stored: dict[str, Any] = {}
    if source:
        stored = validate(Settings, _read(source), f"{source}: ").model_dump(exclude_unset=True)
    if any(name in options for name in _TARGETS):
        stored = {name: value for name, value in stored.items() if name not in _TARGETS}
    return validate(Settings, stored | options)


def _read(path: Path) -> object:
    document = read_toml(path)
    if path.name == "pyproject.toml" or document.keys() == {"tool"}:
        tools = document.get("tool")
        return tools.get("sandcert", {}) if isinstance(tools, dict) else {}
    return document
