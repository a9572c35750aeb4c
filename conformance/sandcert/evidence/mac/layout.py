"""Where a bundle keeps its parts, and what may lie outside its seal.

There are three shapes: `Contents/` for a Mac app, `Versions/<name>/` for a Mac framework, and flat on iOS.
"""

import plistlib
from collections.abc import Iterator
from dataclasses import dataclass

from sandcert.evidence.mac import blobs, limits, macho, tree
from sandcert.evidence.mac.verdict import Cause, Rejected, parsing, require

SEAL, TICKET = "_CodeSignature/CodeResources", "CodeResources"
_DETACHED = "_CodeSignature/CodeDirectory"
_STORE_RECEIPT = "_MASReceipt/receipt"
_FINDER_FILES = (".DS_Store", ".LSOverride", "Icon\r", ".SoftwareDepot.tracking")


@dataclass(frozen=True)
class Parts:
    """What the seal of one bundle, or one version of a framework, cannot list."""

    executable_path: str
    executable: tree.File
    signed_files: dict[int, bytes]  # Info.plist and the seal, by special slot

    def outside_seal(self, path: str, node: tree.Node) -> bool:
        if path == TICKET and isinstance(node, tree.Link):
            return node.target == SEAL  # as old versions of codesign left it
        return path in (self.executable_path, SEAL, TICKET) or (path == _STORE_RECEIPT and is_inert(node))


def is_inert(node: tree.Node) -> bool:
    """A name that no seal covers must not be a place to hide code."""
    return isinstance(node, tree.File) and not macho.is_macho(node.head) and not node.head.startswith(b"#!")


def is_signed(folder: tree.Folder) -> bool:
    """Whether this is a bundle with a seal and a Mach-O executable to sign it."""
    current = _current_version(folder)
    bases = [folder, folder.get("Contents"), current and tree.find(folder, f"Versions/{current}")]
    return any(tree.find(base, SEAL) and not tree.find(base, _DETACHED) for base in bases if isinstance(base, dict))


def bases(bundle: tree.Folder) -> dict[str, tree.Folder]:
    """The folders that have a seal of their own, by path. A framework's current version comes first."""
    contents, versions = bundle.get("Contents"), bundle.get("Versions")
    if tree.find(bundle, SEAL) and "Info.plist" in bundle:
        return {"": bundle}  # a flat bundle may have resources of those names
    if isinstance(contents, dict):
        return {"Contents": contents}
    if not isinstance(versions, dict):
        return {"": bundle}
    current = _current_version(bundle)
    detail = "Versions/Current is not a link to a version; wheels and some archivers drop links"
    require(current and isinstance(versions.get(current), dict), Cause.MODIFIED, detail)
    ordered = sorted(versions.items(), key=lambda item: item[0] != current)
    return {f"Versions/{name}": folder for name, folder in ordered if isinstance(folder, dict)}


def strays(bundle: tree.Folder, base: str) -> Iterator[str]:
    """What lies beside the sealed folders and should not."""
    if not base:
        return
    top, _, current = base.partition("/")
    beside = {name: node for name, node in bundle.items() if name != top}
    if current and isinstance(versions := bundle[top], dict):
        others = {name: node for name, node in versions.items() if name != "Current" and not isinstance(node, dict)}
        beside.update({f"{top}/{name}": node for name, node in others.items()})
    for path, node in beside.items():
        if isinstance(node, tree.Link):
            namesakes = (f"Versions/Current/{path}", f"Versions/{current}/{path}")
            allowed = bool(current) and node.target.removeprefix("./") in namesakes
        else:
            known = path.rpartition("/")[2] in _FINDER_FILES or (bool(current) and path == "module.map")
            allowed = (known and is_inert(node)) or (isinstance(node, tree.File) and node.sidecar)
        if not allowed:
            yield path


def parts(base: tree.Folder, base_path: str, bundle_name: str) -> Parts:
    require(not tree.find(base, _DETACHED), Cause.UNSUPPORTED, "a bundle without Mach-O code cannot be verified")
    seal = tree.find(base, SEAL)
    missing = Cause.MODIFIED if seal else Cause.UNSIGNED
    places = ["Info.plist"] if base_path == "Contents" else ["Resources/Info.plist", "Info.plist"]
    found = [tree.find(base, place) for place in (places if base_path else reversed(places))]
    info = next((each for each in found if isinstance(each, tree.File)), None)
    if info is None:
        raise Rejected(missing, "the bundle has no Info.plist")
    signed_files = {blobs.INFO_PLIST: info.read(limits.INFO_PLIST, "Info.plist")}
    if isinstance(seal, tree.File):
        signed_files[blobs.RESOURCES] = seal.read(limits.SEAL, "the seal")
    with parsing("Info.plist"):
        named = plistlib.loads(signed_files[blobs.INFO_PLIST].lstrip()).get("CFBundleExecutable")
        name = tree.canonical(named or bundle_name.rpartition(".")[0])
    path = f"MacOS/{name}" if base_path == "Contents" else name
    executable = tree.find(base, path)
    if not isinstance(executable, tree.File):
        raise Rejected(missing, f"the bundle's executable {path} is missing, or is not a plain file")
    require(seal or macho.is_macho(executable.head), Cause.UNSIGNED, "not signed")
    return Parts(path, executable, signed_files)


def _current_version(bundle: tree.Folder) -> str:
    link = tree.find(bundle, "Versions/Current")
    return tree.canonical(link.target).removeprefix("./").rstrip("/") if isinstance(link, tree.Link) else ""
