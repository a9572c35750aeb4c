"""The integrity of one signed file: a Mach-O file slice by slice, or any other by its detached signature."""

from collections.abc import Mapping, Sequence

from sandcert.evidence.mac import blobs, cms, entitlements, limits, macho, requirement, trust
from sandcert.evidence.mac.verdict import GENERIC, Cause, Code, Findings, Problem, Rejected, Slice, require


def check(
    file: macho.Span,
    path: str,
    roots: Sequence[bytes],
    findings: Findings,
    bundle_files: Mapping[int, bytes] | None = None,
) -> Code:
    """`bundle_files` holds, by special slot, what the main executable of a bundle signs outside itself."""
    spans: dict[str, macho.Span] = {}
    with findings.about(path):
        spans = macho.slices(file)
    slices = {arch: Slice(arch) for arch in spans}
    for arch, span in spans.items():
        with findings.about(path, arch):
            image = macho.image(span)
            slices[arch] = _slice(arch, image, blobs.embedded(image.signature), roots, bundle_files)
    code = Code(path, tuple(slices.values()), findings.within_data)
    findings.code.append(code)
    _compare_slices(code, findings)
    return code


def check_detached(
    file: macho.Span,
    path: str,
    roots: Sequence[bytes],
    findings: Findings,
    bundle_files: Mapping[int, bytes],
    signature_files: Mapping[str, bytes],
) -> Code:
    """For a bundle whose main file is a script, a static library or, if it has none, its Info.plist."""
    only = Slice(GENERIC)
    with findings.about(path):
        image = macho.Image(executable=False, code=file, signature=b"", info_plist=None)
        only = _slice(GENERIC, image, blobs.detached(signature_files), roots, bundle_files)
    code = Code(path, (only,), findings.within_data)
    findings.code.append(code)
    return code


def _slice(
    arch: str,
    image: macho.Image,
    signature: Mapping[int, bytes],
    roots: Sequence[bytes],
    bundle_files: Mapping[int, bytes] | None,
) -> Slice:
    directories, parts = blobs.unpack(signature)
    primary = directories[0]
    signer = None
    chain: trust.Chain = ()
    message = parts.get(blobs.CMS, b"")[8:]
    if primary.flags & blobs.AD_HOC:
        require(not message, Cause.MODIFIED, "marked ad hoc, yet it carries a signer")
    else:
        require(message, Cause.MODIFIED, "the signer's CMS signature was removed")
        signer, chain = cms.verify(message, directories, roots)
    for directory in directories:
        blobs.check_pages(directory, image.code)
    if bundle_files is None:
        parts.update(_own_files(primary, image))
    else:
        sealed = blobs.RESOURCES in bundle_files or primary.special(blobs.RESOURCES)
        require(sealed, Cause.UNSIGNED, "the executable is signed, but not the bundle round it")
        parts.update(bundle_files)
    for directory in directories:
        blobs.check_special_slots(directory, parts)

    readers = {blobs.ENTITLEMENTS: entitlements.from_xml, blobs.DER_ENTITLEMENTS: entitlements.from_der}
    copies = [read(parts[slot][8:]) for slot, read in readers.items() if slot in parts]
    granted = {key: value for copy in copies for key, value in copy.items()}
    cdhashes = tuple(each.digest[:20].hex() for each in sorted(directories, key=lambda each: each.preference))
    holds: bool | None = True
    if blobs.REQUIREMENTS in parts:
        subject = requirement.Subject(primary.identifier, cdhashes, chain, parts.get(blobs.INFO_PLIST), granted)
        holds = requirement.designated_holds(parts[blobs.REQUIREMENTS], subject)
    require(holds is not False, Cause.REQUIREMENT_UNMET, "does not meet its own designated requirement")
    return Slice(
        arch=arch,
        intact=True,
        executable=image.executable,
        identifier=primary.identifier,
        cdhashes=cdhashes,
        strong_hash=any(directory.algorithm != "sha1" for directory in directories),
        linker_signed=bool(primary.flags & blobs.LINKER_SIGNED),
        hardened_runtime=bool(primary.flags & blobs.HARDENED_RUNTIME),
        debuggable=any(entitlements.allow_debugging(copy) for copy in copies),
        entitlements=granted,
        signer=signer,
        requirement_decided=holds is not None,
    )


def _own_files(directory: blobs.Directory, image: macho.Image) -> dict[int, bytes]:
    """A tool outside a bundle can hold its Info.plist in a section, and has no resources."""
    detail = "this is the executable of a bundle: verify the whole bundle"
    require(not directory.special(blobs.RESOURCES), Cause.NEEDS_BUNDLE, detail)
    if not directory.special(blobs.INFO_PLIST):
        return {}
    if image.info_plist is None:
        raise Rejected(Cause.NEEDS_BUNDLE, detail)
    require(image.info_plist.size <= limits.INFO_PLIST, Cause.TOO_LARGE, "the Info.plist section is too large")
    return {blobs.INFO_PLIST: image.info_plist.head(limits.INFO_PLIST)}


def _compare_slices(code: Code, findings: Findings) -> None:
    """Each slice has a signature of its own, so anyone can join slices that were never signed together."""
    intact = [each for each in code.slices if each.intact]
    traits: dict[str, set[object]] = {
        "signer": {each.signer and (each.signer.name, each.signer.team_id, each.signer.kind) for each in intact},
        "hardened runtime": {each.hardened_runtime for each in intact},
    }
    for trait, values in traits.items():
        if len(values) > 1:
            findings.integrity.append(Problem(Cause.INCONSISTENT, f"the slices differ in {trait}", code.path))
    identifiers = sorted({each.identifier for each in intact})
    if len(identifiers) > 1:  # real products do this
        findings.warnings.append(f"the slices of {code.path or 'the file'} are named {' and '.join(identifiers)}")
