"""The paths of the operating system, and of well-known secrets, that the agent protects unasked."""

import os
import sys
from pathlib import Path

from sandcert_reference.agent.home import Home
from sandcert_reference.rules.gate import binds, holds

_SEALED = ("/proc", "/sys", "/dev", "/boot")
_READ_ONLY = ("/etc", "/private/etc", "/root", "/bin", "/sbin", "/usr", "/lib", "/lib64", "/run", "/var/run")
_SECRETS = (".ssh", ".aws", ".gnupg", ".kube", ".config/gh", ".docker")
_LINUX = (".mozilla", ".config/google-chrome", ".config/chromium", ".local/share/keyrings", ".thunderbird")
_MAC = (
    *(f"Library/{name}" for name in ("Keychains", "Mail", "Messages", "Cookies")),
    *(f"Library/Application Support/{name}" for name in ("Google/Chrome", "Firefox", "com.apple.sharedfilelist")),
)
DEFAULT_LOCKS = tuple(f"~/{name}" for name in (*_SECRETS, *(_MAC if sys.platform == "darwin" else _LINUX)))


def off_limits(path: str, access: str, home: Home, confine: Path | None) -> bool:
    """In every mode. A user whose home is inside a system folder, such as /root, still has that home."""
    if confine:  # whoever could write the agent's own files could lift the confinement
        return not holds(str(confine), path) or binds(os.path.realpath(home.folder), path)
    if home.user.parent != home.user and holds(str(home.user), path):
        return False
    return any(binds(folder, path) for folder in (*_SEALED, *(_READ_ONLY if access == "w" else ())))
