"""A folder of evidence as a target: the user's, or a copy of the examples."""

import dataclasses
import shutil
from pathlib import Path

from sandcert.contract.errors import UsageError
from sandcert.evidence.folder import Evidence, Trust
from sandcert.fixtures.evidence import APPLE, CREDENTIAL, GOOD, TEST_AUTHORITY
from sandcert.settings import Mac, Settings


def evidence(settings: Settings) -> Evidence:
    folder = settings.evidence
    if folder is None or not folder.is_dir():
        raise UsageError(
            f"the evidence {folder} {'is not a folder' if folder and folder.exists() else 'does not exist'}"
        )
    if settings.out and settings.out.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"the report would change the evidence: choose an --out outside {folder}")
    return Evidence(folder, _trust(settings.mac), (*settings.secret_variables, *settings.production.secret_variables))


def sample(folder: Path) -> Evidence:
    """The test authority is trusted here alone, for these files alone."""
    copy = folder / "evidence"
    shutil.copytree(GOOD, copy)
    shutil.copytree(APPLE, copy / APPLE.name)
    mac = Mac(nodes={"test-mac": TEST_AUTHORITY / "node.pem"}, extra_roots=(TEST_AUTHORITY / "root.pem",))
    return Evidence(copy, _trust(mac), environment=dict([CREDENTIAL]))


def _trust(mac: Mac) -> Trust:
    trust = Trust(
        mac.team, mac.policy if "policy" in mac.model_fields_set else None, no_apple_work=bool(mac.not_applicable)
    )
    if not (mac.team or mac.nodes or mac.extra_roots):
        return trust
    from sandcert.evidence.mac import Policy, read_roots
    from sandcert.keys import read_public_key

    if mac.team:
        Policy(mac.team)  # a mistyped Team ID is wrong use, not a finding
    nodes = {}
    for name, path in mac.nodes.items():
        try:
            nodes[name] = read_public_key(path)
        except UsageError as error:
            raise UsageError(f"mac.nodes.{name}: {error}") from None
    roots = tuple(root for path in mac.extra_roots for root in read_roots(path))
    return dataclasses.replace(trust, nodes=nodes, extra_roots=roots)
