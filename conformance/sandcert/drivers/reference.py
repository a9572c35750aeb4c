"""The reference's sandbox: Linux namespaces, else Docker, else none. It never runs a command unisolated."""

from pathlib import Path

from sandcert.contract.sandbox import Provider
from sandcert_reference.sandbox import NamespaceProvider


def provider(folder: Path | None = None) -> Provider:
    return NamespaceProvider(folder)
