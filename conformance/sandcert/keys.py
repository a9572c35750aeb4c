"""Ed25519 keys in PEM, which sign reports and the receipts of Mac nodes."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from sandcert.contract.errors import UsageError
from sandcert.reading import read_bytes

_MAX_BYTES = 1 << 16


def read_private_key(path: Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(read_bytes(path, _MAX_BYTES), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise UsageError(
            f"{path}: not an unencrypted Ed25519 private key; `openssl genpkey -algorithm ed25519` makes one"
        )
    return key


def read_public_key(path: Path) -> Ed25519PublicKey:
    return load_public_key(read_bytes(path, _MAX_BYTES).decode(errors="replace"), str(path))


def load_public_key(pem: str, source: str = "a node's key") -> Ed25519PublicKey:
    try:
        key = serialization.load_pem_public_key(pem.encode())
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise UsageError(f"{source}: not an Ed25519 public key; `openssl pkey -pubout` gives the one of a private key")
    return key
