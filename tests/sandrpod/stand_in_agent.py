"""Takes the place of SandrPod's agent where a recording answers for it."""

import os
import signal
from pathlib import Path

store = Path(os.environ["HOME"], ".sandrpod/permissions.json")
if os.environ.get("SANDRPOD_PERMISSION_MODE", "off") != "off" and not store.exists():
    store.parent.mkdir(exist_ok=True)
    store.write_text('{"version": 1, "rules": [{"path": "~/.ssh", "mode": "deny", "scope": "hardlock"}]}')
os.write(2, b"Connected: the sandbox is online\n")
signal.pause()
