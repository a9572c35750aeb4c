"""The reference sandbox: Linux namespaces, with nothing to install, as root or as an ordinary user."""

from sandcert_reference.sandbox.handle import NamespaceSandbox
from sandcert_reference.sandbox.provider import NamespaceProvider

__all__ = ["NamespaceProvider", "NamespaceSandbox"]
