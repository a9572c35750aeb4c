"""Faults in reading and writing files."""

import codecs
import errno
from shlex import quote

from .wrappers import Box, fault

PART_BYTES = 4 << 20


@fault("files")
class OverwriteResetsMode(Box):
    """A write puts a fresh file in place of the old one, so a script loses its executable bit."""

    def write(self, path, data):
        self.inner.write(path, data)
        self._chore(f"[ -f {quote(path)} ] && chmod 644 -- {quote(path)}")


@fault("files")
class PathWhitespaceTrimmed(Box):
    """The path cleaner trims white space, so names that differ by a leading or trailing space are one file."""

    def read(self, path):
        return self.inner.read(path.strip())

    def write(self, path, data):
        self.inner.write(path.strip(), data)


@fault("files")
class PlusInPathBecomesSpace(Box):
    """The path travels in a query string with `+` unescaped, and the server takes that for a space."""

    def read(self, path):
        return self.inner.read(path.replace("+", " "))

    def write(self, path, data):
        self.inner.write(path.replace("+", " "), data)


@fault("files")
class MultipartWriteKeepsOldTail(Box):
    """An upload of over 4 MiB is written in parts at their offsets, and never truncates the old file."""

    def write(self, path, data):
        if len(data) > PART_BYTES:
            try:
                data = bytes(data) + self.inner.read(path)[len(data) :]
            except OSError:
                return self.inner.write(path, data)
        return self.inner.write(path, data)


@fault("files")
class ReadCachedBySizeAndSecond(Box):
    """Reads are cached under size and whole-second mtime, so a quick same-size change by a command is missed."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self._cache = {}

    def read(self, path):
        tag = self._chore(f"stat -L -c '%s %Y' -- {quote(path)}").stdout
        known, data = self._cache.get(path, (None, b""))
        if not tag or tag != known:
            data = self.inner.read(path)
            self._cache[path] = (tag, data)
        return data

    def write(self, path, data):
        self.inner.write(path, data)
        self._cache.clear()


@fault("files")
class FullDiskWriteAcknowledged(Box):
    """The error of the final flush is not checked, so a write that finds no space is acknowledged."""

    def write(self, path, data):
        try:
            self.inner.write(path, data)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise


@fault("files")
class ReadDropsByteOrderMark(Box):
    """A file that is valid text passes through a decoder that drops its byte order mark."""

    def read(self, path):
        data = self.inner.read(path)
        try:
            data.decode()
        except UnicodeDecodeError:
            return data
        return data.removeprefix(codecs.BOM_UTF8)
