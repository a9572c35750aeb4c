"""The command policy: a speed bump that reads words, not shell. It never prompts."""

import re
from pathlib import PurePosixPath

DENIED = re.compile(
    "scp|rsync|sftp|nc|ncat|socat|ssh-keygen|ssh-add|launchctl|crontab|schtasks|systemctl|sudo|doas|su|diskutil|dd|mkfs"
)
WARNED = re.compile("curl|wget|osascript")


def first_match(programs: re.Pattern[str], command: str) -> str | None:
    """Arguments count too, since `xargs scp` and `sh -c scp` run theirs."""
    words = re.split(r"""[\s'"`;|&<>()]""", command)
    names = (PurePosixPath(word).name.removesuffix(".exe") for word in words)
    return next(filter(programs.fullmatch, names), None)
