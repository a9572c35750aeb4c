"""The walk through a tree: each bundle against its seal, and each piece of code wherever it lies."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from sandcert.evidence.mac import binary, blobs, layout, limits, macho, seal, ticket, tree
from sandcert.evidence.mac.verdict import Cause, Code, Findings, Problem, Rejected, require
from sandcert.evidence.paths import canonical

_SYSTEM_FOLDERS = ("/System/", "/Library/")
# Xcode copies Apple's own libraries beside Payload for the App Store. They are never installed.
_IPA_SUPPORT = ("SwiftSupport", "WatchKitSupport", "WatchKitSupport2", "MessagesApplicationExtensionSupport")


def check(root: tree.Folder, name: str, roots: Sequence[bytes], findings: Findings) -> None:
    """Check a bundle called `name`, or a folder or archive that holds bundles and tools."""
    if layout.is_bundle(root, name, sealed=False):
        items: dict[str, tree.File | tree.Folder] = {"": root}
    else:
        items = dict(_code_in(root, "", _IPA_SUPPORT if "Payload" in root else (), sealed=False))
    for path, node in items.items():
        outermost = node if isinstance(node, dict) else {}
        walk = _Walk(roots, findings, outermost, path)
        if isinstance(node, dict):
            walk.bundle(node, path, posixpath.basename(path) or name)
        elif not walk.loose_file(node, path):
            continue
        findings.items.append(path)
    require(findings.items or findings.integrity, Cause.UNSIGNED, "there is no Mac or iOS code in it")
    covered = set(findings.items)
    uncovered = [] if "" in covered else sorted(dict(tree.leaves(root, covered)).keys() - covered)
    links = [path for path in uncovered if isinstance(tree.find(root, path), tree.Link)]
    for path, other in tree.overlaps([*findings.items, *uncovered], [*findings.items, *links]):
        detail = f"would be written over or through {other} on a disk that ignores letter case"
        findings.integrity.append(Problem(Cause.MALFORMED, detail, path))
    if uncovered:
        shown = ", ".join(uncovered[:5]) + (f" and {len(uncovered) - 5} more" if len(uncovered) > 5 else "")
        findings.warnings.append(f"no signature that was checked covers {shown}")


@dataclass(frozen=True)
class _Walk:
    roots: Sequence[bytes]
    findings: Findings
    outermost: tree.Folder  # the bundle that links must stay within
    outermost_path: str
    depth: int = 0

    def bundle(self, bundle: tree.Folder, path: str, name: str) -> list[Code]:
        """Gives the main executable of each version that could be read, the current one first."""
        executables = []
        with self.findings.about(path):
            require(self.depth < limits.BUNDLE_DEPTH, Cause.TOO_LARGE, "bundles are nested too deeply")
            bases = layout.bases(bundle)
            for stray in layout.strays(bundle, next(iter(bases))):
                with self.findings.about(tree.join(path, stray)):
                    raise Rejected(Cause.MODIFIED, "lies in the bundle's root, where no seal covers it")
            inner = replace(self, depth=self.depth + 1)
            for base_path, base in bases.items():
                parts = layout.parts(base, base_path, name)
                executables.append(inner.base(base, tree.join(path, base_path), parts, path))
        return executables

    def base(self, base: tree.Folder, path: str, parts: layout.Parts, bundle_path: str) -> Code:
        first = len(self.findings.code)
        main = self.main_file(tree.join(path, parts.executable_path), parts)
        if not any(each.intact for each in main.slices):
            return main  # nothing vouches for the seal, so it shows nothing
        sealed = seal.read(parts.signed_files[blobs.RESOURCES])
        nested = {name for name, entry in sealed.entries.items() if entry.cdhash}
        as_data = replace(self, findings=self.findings.as_data())
        for name, node in _code_in(base, "", {*nested, parts.executable_path}, sealed=True):
            if isinstance(node, dict):
                as_data.bundle(node, tree.join(path, name), posixpath.basename(name))
            else:
                as_data.loose_file(node, tree.join(path, name))
        present = dict(tree.leaves(base, nested))
        for name in sorted(present.keys() | sealed.entries.keys()):
            with self.findings.about(tree.join(path, name)):
                self.compare(name, path, present.get(name), sealed, parts)
        stapled = base.get(layout.TICKET)
        if isinstance(stapled, tree.File):
            with self.findings.about(tree.join(path, layout.TICKET)):
                data = stapled.read(limits.TICKET, "the ticket")
                self.findings.tickets[bundle_path] = ticket.check(data, self.findings.code[first:], self.roots)
        return main

    def main_file(self, path: str, parts: layout.Parts) -> Code:
        with parts.executable.span() as span:
            if files := parts.signature_files:
                return binary.check_detached(span, path, self.roots, self.findings, parts.signed_files, files)
            return binary.check(span, path, self.roots, self.findings, parts.signed_files)

    def compare(self, name: str, base: str, node: tree.Node | None, sealed: seal.Seal, parts: layout.Parts) -> None:
        """Both ways: walking only the seal would miss what was added."""
        entry = sealed.entries.get(name)
        if node is None:
            require(entry and entry.optional, Cause.MODIFIED, "removed after signing")
        elif entry is None:
            harmless = (sealed.omits(name) and layout.is_inert(node)) or (isinstance(node, tree.File) and node.sidecar)
            require(harmless or parts.outside_seal(name, node), Cause.MODIFIED, "added after signing")
        elif entry.cdhash:
            self.nested(node, tree.join(base, name), entry)
        elif entry.link is not None:
            same = isinstance(node, tree.Link) and canonical(node.target) == entry.link
            require(same, Cause.MODIFIED, f"is no longer a link to {entry.link}")
            self.link(tree.join(base, name), entry.link)
        else:
            same = isinstance(node, tree.File) and node.sha256 == entry.sha256
            require(same, Cause.MODIFIED, "changed after signing")

    def nested(self, node: tree.Node, path: str, entry: seal.Entry) -> None:
        if isinstance(node, tree.Link):
            raise Rejected(Cause.MODIFIED, "nested code was replaced by a link")
        if isinstance(node, dict):
            versions = self.bundle(node, path, posixpath.basename(path))
        else:
            detail = "sealed as code but not Mach-O; a script's signature lies in extended attributes"
            require(macho.is_macho(node.head), Cause.UNSUPPORTED, detail)
            with node.span() as span:
                versions = [binary.check(span, path, self.roots, self.findings)]
        slices = [each for code in versions for each in code.slices]
        if slices and all(each.intact for each in slices):  # otherwise it has been reported already
            # The seal records the hash of one slice. The others are tied to it by name and signer.
            recorded = any(entry.cdhash in each.cdhashes for each in versions[0].slices)
            named = all(entry.identifier in (None, each.identifier) for each in slices)
            require(recorded and named, Cause.MODIFIED, "replaced by other signed code after signing")

    def link(self, path: str, target: str) -> None:
        within = path.removeprefix(self.outermost_path).lstrip("/").split("/")
        allowed = posixpath.normpath(target).startswith(_SYSTEM_FOLDERS) or tree.stays_within(self.outermost, within)
        require(allowed, Cause.WEAK_SEAL, f"links to {target}, which no seal covers")

    def loose_file(self, file: tree.File, path: str) -> bool:
        """Check a Mach-O file that no seal lists as code. False if it is of a kind that cannot run."""
        with self.findings.about(path), file.span() as span:
            if not macho.is_loadable(span):
                return False
            binary.check(span, path, self.roots, self.findings)
        return True


def _code_in(
    folder: tree.Folder, path: str, skip: Collection[str], *, sealed: bool
) -> Iterator[tuple[str, tree.File | tree.Folder]]:
    for name, node in sorted(folder.items()):
        here = tree.join(path, name)
        if here in skip:
            continue
        if isinstance(node, dict) and not layout.is_bundle(node, name, sealed=sealed):
            yield from _code_in(node, here, skip, sealed=sealed)
        elif isinstance(node, dict) or (isinstance(node, tree.File) and macho.is_macho(node.head)):
            yield here, node
