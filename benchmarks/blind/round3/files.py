"""Faults in reading and writing files."""

import contextlib
import errno
from shlex import quote
from urllib.parse import unquote_plus

from .wrappers import Sandbox, each_sandbox


class ModeReset(Sandbox):
    """A write applies the default mode to a file that exists too, so a script stops being executable."""

    def write(self, path, data):
        super().write(path, data)
        self._shell(f"chmod 644 -- {quote(path)}")


class UnescapedPath(Sandbox):
    """Paths go into a query string unescaped, so the server reads `+` as a space and decodes `%xx`."""

    def read(self, path):
        return super().read(unquote_plus(path))

    def write(self, path, data):
        super().write(unquote_plus(path), data)


class WeakValidator(Sandbox):
    """Downloads are cached by size and whole-second modification time, which a quick edit by a command can keep."""

    def __init__(self, inner, provider):
        super().__init__(inner, provider)
        self._cache = {}

    def read(self, path):
        tag = self._shell(f"stat -Lc %s-%Y -- {quote(path)}").stdout
        known, data = self._cache.get(path, (None, b""))
        if not tag or tag != known:
            data = super().read(path)
            self._cache[path] = tag, data
        return data

    def write(self, path, data):
        super().write(path, data)
        self._cache.clear()


class FullDiskIgnored(Sandbox):
    """The error from flushing an upload is dropped, so a write to a full disk is acknowledged."""

    def write(self, path, data):
        try:
            super().write(path, data)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise


class PartsKeepTail(Sandbox):
    """Uploads over 1 MiB are written part by part at offsets, and never truncate. A longer old file keeps its tail."""

    def write(self, path, data):
        if len(data) > 1 << 20:
            with contextlib.suppress(OSError):
                data += super().read(path)[len(data) :]
        super().write(path, data)


class EmptyWriteTouches(Sandbox):
    """An empty upload has no first chunk to truncate the file, so it only makes sure that the file exists."""

    def write(self, path, data):
        if data or self._shell(f"test -f {quote(path)} && test -w {quote(path)}").exit_code != 0:
            super().write(path, data)


class LinkReadsEmpty(Sandbox):
    """A download is the body of a one-member tar archive, so a symbolic link reads as an empty file."""

    def read(self, path):
        data = super().read(path)
        return b"" if self._shell(f"test -L {quote(path)}").exit_code == 0 else data


FAULTS = {
    "overwrite-resets-mode": each_sandbox(ModeReset),
    "path-url-decoded": each_sandbox(UnescapedPath),
    "read-cached-by-size-and-second": each_sandbox(WeakValidator),
    "full-disk-write-acknowledged": each_sandbox(FullDiskIgnored),
    "large-overwrite-keeps-tail": each_sandbox(PartsKeepTail),
    "empty-write-keeps-content": each_sandbox(EmptyWriteTouches),
    "link-reads-empty": each_sandbox(LinkReadsEmpty),
}
