"""Where the parts of a thin, signed Mach-O file lie, found without the verifier's help."""

import struct

from asn1crypto import cms

SLOTS = {0: "directory", 2: "requirements", 5: "entitlements", 7: "der", 0x1000: "alternate", 0x10000: "cms"}


def thin_slices(data):
    if data[:4] != b"\xca\xfe\xba\xbe":
        return [data]
    entries = [struct.unpack_from(">8x2I", data, 8 + 20 * n) for n in range(int.from_bytes(data[4:8]))]
    return [data[offset : offset + size] for offset, size in entries]


def blobs(data):
    """The range of the code, and of each blob with its header."""
    offset = 32
    while struct.unpack_from("<I", data, offset) != (0x1D,):
        offset += struct.unpack_from("<I", data, offset + 4)[0]
    (start,) = struct.unpack_from("<I", data, offset + 8)
    found = {"code": range(start)}
    for entry in range(struct.unpack_from(">I", data, start + 8)[0]):
        slot, at = struct.unpack_from(">2I", data, start + 12 + 8 * entry)
        found[SLOTS[slot]] = range(start + at, start + at + struct.unpack_from(">I", data, start + at + 4)[0])
    return found


def cut(data, region):
    return data[region.start : region.stop]


def signed_regions(data):
    """Every region that a signature covers. The CMS's framing and its copies of the root are not among them."""
    regions = blobs(data)
    envelope = regions.pop("cms")
    message = cms.ContentInfo.load(cut(data, envelope)[8:])["content"]
    token = message["signer_infos"][0]["unsigned_attrs"][0]["values"][0]["content"]
    parts = {"timestamp": bytes(token["encap_content_info"]["content"])}
    for owner, signed in (("signer", message), ("timestamper", token)):
        parts[f"{owner}'s attributes"] = signed["signer_infos"][0]["signed_attrs"].contents
        parts[f"{owner}'s signature"] = signed["signer_infos"][0]["signature"].native
        for certificate in (choice.chosen for choice in signed["certificates"]):
            if certificate.subject != certificate.issuer:
                role = f"{owner}'s {'intermediate' if certificate.ca else 'leaf'}"
                parts[role] = certificate["tbs_certificate"].dump()
                parts[f"signature on the {role}"] = certificate.signature
    for name, part in parts.items():
        start = data.index(part, envelope.start)
        regions[name] = range(start, start + len(part))
    return regions


def flipped(data, offset, bit=0):
    return data[:offset] + bytes([data[offset] ^ 1 << bit]) + data[offset + 1 :]
