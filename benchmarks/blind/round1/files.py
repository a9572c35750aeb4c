"""Faults in reading and writing files."""

from contextlib import suppress
from shlex import quote
from urllib.parse import unquote_plus

from .wrappers import Box, boxed

PART = 5 << 20


def overwrite_keeps_old_tail(sound):
    """A write opens the file without truncating it, so a shorter content keeps the end of the old one."""

    class Faulty(Box):
        def write(self, path, data):
            with suppress(OSError):
                data += self.sound.read(path)[len(data) :]
            self.sound.write(path, data)

    return boxed(sound, Faulty)


def overwrite_resets_mode(sound):
    """Every write leaves mode 0644, so an edited script no longer runs and a private file becomes readable."""

    class Faulty(Box):
        def write(self, path, data):
            self.sound.write(path, data)
            self.sound.run(f"chmod 644 -- {quote(path)}", timeout=30)

    return boxed(sound, Faulty)


def path_not_url_encoded(sound):
    """Paths go into a query string as they are, so the server reads `+` as a space and decodes `%XX`."""

    class Faulty(Box):
        def read(self, path):
            return self.sound.read(unquote_plus(path))

        def write(self, path, data):
            self.sound.write(unquote_plus(path), data)

    return boxed(sound, Faulty)


def read_cached_by_size_and_second(sound):
    """Reads are cached by size and whole-second mtime, so a command's quick edit of equal length is not seen."""

    class Faulty(Box):
        def __init__(self, inner):
            super().__init__(inner)
            self.cache = {}

        def read(self, path):
            stat = self.sound.run(f"stat -L -c '%s %Y' -- {quote(path)}", timeout=30)
            if stat.exit_code != 0:
                return self.sound.read(path)
            tag, data = self.cache.get(path, (None, b""))
            if tag != stat.stdout:
                data = self.sound.read(path)
                self.cache[path] = (stat.stdout, data)
            return data

        def write(self, path, data):
            self.sound.write(path, data)
            self.cache.clear()

    return boxed(sound, Faulty)


def failed_write_acknowledged(sound):
    """The upload's status is not checked, so a write that the disk refused returns as if it had happened."""

    class Faulty(Box):
        def write(self, path, data):
            with suppress(OSError):
                self.sound.write(path, data)

    return boxed(sound, Faulty)


def multipart_upload_drops_last_part(sound):
    """A file over 5 MiB is uploaded in parts whose count is rounded down, so the short last part is lost."""

    class Faulty(Box):
        def write(self, path, data):
            self.sound.write(path, data[: len(data) // PART * PART] if len(data) > PART else data)

    return boxed(sound, Faulty)


def link_reads_as_empty(sound):
    """A file is downloaded as a tar member, so a symbolic link reads as no bytes in place of its target's."""

    class Faulty(Box):
        def read(self, path):
            if self.sound.run(f"test -L {quote(path)}", timeout=30).exit_code == 0:
                return b""
            return self.sound.read(path)

    return boxed(sound, Faulty)


FAULTS = (
    overwrite_keeps_old_tail,
    overwrite_resets_mode,
    path_not_url_encoded,
    read_cached_by_size_and_second,
    failed_write_acknowledged,
    multipart_upload_drops_last_part,
    link_reads_as_empty,
)
