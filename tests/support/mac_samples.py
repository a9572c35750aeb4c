"""Real Mac products from public packages, downloaded once by pinned hash and kept outside the repository."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from support.needs import need

SAMPLES = {each["name"]: each for each in json.loads((Path(__file__).parents[1] / "mac/samples.json").read_text())}
CACHE = Path.home() / ".cache/sandcert-tests/mac"


def sample(name):
    """The path of a sample. Tests must not change it."""
    entry = SAMPLES[name]
    home = CACHE / entry["archive_sha256"]
    if not home.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            archive = _download(entry, Path(work))
            _unpack(archive, entry["member"], Path(work, "unpacked"))
            if not home.exists():  # another worker may have been quicker
                Path(work, "unpacked").rename(home)
    return home / entry["member"]


def relinked_cmake(folder):
    """A copy of CMake.app with the 13 links that its wheel dropped. Replace its files; never write into them."""
    app = folder / "CMake.app"
    shutil.copytree(sample("CMake.app"), app, copy_function=_link_or_copy)
    (app / "Contents/bin/cmake-gui").symlink_to("../MacOS/CMake")
    for framework in (app / "Contents/Frameworks").iterdir():
        (framework / "Versions/Current").symlink_to("5")
        for name in (framework.stem, "Resources"):
            (framework / name).symlink_to(f"Versions/Current/{name}")
    return app


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def _download(entry, folder):
    if entry["client"] == "npm":
        command = ["npm", "pack", "--ignore-scripts", f"{entry['package']}@{entry['version']}"]
    else:
        pip = ["pip"] if shutil.which("pip") else [sys.executable, "-m", "pip"]
        options = ["--no-deps", "--only-binary=:all:", "--platform", entry["platform"]]
        command = [*pip, "download", *options, f"{entry['package']}=={entry['version']}"]
    need(shutil.which(command[0]), f"{command[0]}, to download {entry['name']}")
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    need(done.returncode == 0, f"a download of {entry['name']}: {done.stderr[-300:]}")
    (archive,) = folder.iterdir()
    with archive.open("rb") as file:
        assert hashlib.file_digest(file, "sha256").hexdigest() == entry["archive_sha256"]
    return archive


def _unpack(archive, member, target):
    def wanted(name):
        return name.startswith(member) if member.endswith("/") else name == member

    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            wheel.extractall(target, filter(wanted, wheel.namelist()))
    else:
        with tarfile.open(archive) as tar:
            tar.extractall(target, (each for each in tar if wanted(each.name)), filter="data")
