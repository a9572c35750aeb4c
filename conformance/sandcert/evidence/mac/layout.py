"""Where a bundle keeps its parts, and what may lie outside its seal.

There are three shapes: `Contents/` for a Mac app, `Versions/<name>/` for a Mac framework, and flat on iOS.
"""

import plistlib
from collections.abc import Iterator
from dataclasses import dataclass

from sandcert.evidence.mac import blobs, limits, macho, tree
from sandcert.evidence.mac.verdict import Cause, Rejected, parsing, require
from sandcert.evidence.paths import canonical

SEAL, TICKET = "_CodeSignature/CodeResources", "CodeResources"
_DETACHED = "_CodeSignature/CodeDirectory"
_BUNDLE_ENDINGS = (".app", ".appex", ".framework", ".xpc")
_STORE_RECEIPT = "_MASReceipt/receipt"
_FINDER_FILES = (".DS_Store", ".LSOverride", "Icon\r", ".SoftwareDepot.tracking")


@dataclass(frozen=True)
class Parts:
    """What the seal of one bundle, or one version of a framework, cannot list."""

    executable_path: str
    executable: tree.File
    signed_files: dict[int, bytes]  # Info.plist and the seal, by special slot
    signature_files: dict[str, bytes]  # by name; none if the executable holds the signature

    def outside_seal(self, path: str, node: tree.Node) -> bool:
        if path == TICKET and isinstance(node, tree.Link):
            return node.target == SEAL  # as old versions of codesign left it
        own = (self.executable_path, SEAL, TICKET, *(f"_CodeSignature/{name}" for name in self.signature_files))
        return path in own or (path == _STORE_RECEIPT and is_inert(node))


def is_inert(node: tree.Node) -> bool:
    """A name that no seal covers must not be a place to hide code."""
    return isinstance(node, tree.File) and not macho.is_macho(node.head) and not node.head.startswith(b"#!")


def is_bundle(folder: tree.Folder, name: str, *, sealed: bool) -> bool:
    """Within `sealed` data, whose every byte is covered already, only a bundle of signed Mach-O code counts.

    Any other is just a folder there, such as an app's template or a package's resources.
    """
    current = _current_version(folder)
    places = [folder, folder.get("Contents"), tree.find(folder, f"Versions/{current}")]
    if sealed:
        return any(tree.find(base, SEAL) and not tree.find(base, _DETACHED) for base in places)
    named = name.lower().endswith(_BUNDLE_ENDINGS) and not _is_dotnet_runtime(folder, name)
    return named or any(tree.find(base, SEAL) or tree.find(base, _DETACHED) for base in places)


def _is_dotnet_runtime(folder: tree.Folder, name: str) -> bool:
    """.NET keeps a folder for each version in a plain one such as Microsoft.NETCore.App."""
    versions = [isinstance(node, dict) and version[:1].isdigit() for version, node in folder.items()]
    return name.endswith(".App") and bool(versions) and all(versions)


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
    if not isinstance(versions.get(current), dict):
        require(any(tree.find(version, SEAL) for version in versions.values()), Cause.UNSIGNED, "not signed")
        raise Rejected(
            Cause.MODIFIED, "Versions/Current is not a link to a version; wheels and some archivers drop links"
        )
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
    seal = tree.find(base, SEAL)
    missing = Cause.MODIFIED if seal else Cause.UNSIGNED
    places = ["Info.plist"] if base_path == "Contents" else ["Resources/Info.plist", "Info.plist"]
    for info_path in places if base_path else reversed(places):
        if isinstance(info := tree.find(base, info_path), tree.File):
            break
    else:
        raise Rejected(missing, "the bundle has no Info.plist")
    signed_files = {blobs.INFO_PLIST: info.read(limits.INFO_PLIST, "Info.plist")}
    if isinstance(seal, tree.File):
        signed_files[blobs.RESOURCES] = seal.read(limits.SEAL, "the seal")
    with parsing("Info.plist"):
        named = plistlib.loads(signed_files[blobs.INFO_PLIST].lstrip()).get("CFBundleExecutable")
        name = canonical(named or bundle_name.rpartition(".")[0])
    path = f"MacOS/{name}" if base_path == "Contents" else name
    executable = tree.find(base, path)
    detached = tree.find(base, _DETACHED)
    # A copy of Info.plist would match a signature of Info.plist, and so get past the seal.
    if detached and (not isinstance(executable, tree.File) or executable.sha256 == info.sha256):
        path, executable = info_path, info
    if not isinstance(executable, tree.File):
        raise Rejected(missing, f"the bundle's executable {path} is missing, or is not a plain file")
    if detached and not _is_loadable(executable):  # macOS heeds only the signature within code that it can load
        return Parts(path, executable, signed_files, _signature_files(base))
    require(seal or macho.is_macho(executable.head), Cause.UNSIGNED, "not signed")
    return Parts(path, executable, signed_files, {})


def _is_loadable(file: tree.File) -> bool:
    with file.span() as span:
        return macho.is_loadable(span)


def _signature_files(base: tree.Folder) -> dict[str, bytes]:
    found = {name: tree.find(base, f"_CodeSignature/{name}") for name in blobs.DETACHED_SLOTS}
    return {name: file.read(limits.DETACHED, name) for name, file in found.items() if isinstance(file, tree.File)}


def _current_version(bundle: tree.Folder) -> str:
    link = tree.find(bundle, "Versions/Current")
    return canonical(link.target).removeprefix("./").rstrip("/") if isinstance(link, tree.Link) else ""
