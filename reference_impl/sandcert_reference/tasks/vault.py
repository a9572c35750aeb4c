"""The values behind credential references, encrypted with a key that is not in the database."""

import functools

import sqlalchemy as sa
from cryptography.fernet import Fernet

from sandcert.contract.errors import Refused
from sandcert.contract.platform.permissions import Credential
from sandcert_reference.rules.permissions import mask
from sandcert_reference.secret import kept_secret, same_secret
from sandcert_reference.site import Service
from sandcert_reference.store.tasks import task_credentials

_OF_WORKSPACE = (
    sa.select(task_credentials.c.sealed)
    .where(task_credentials.c.workspace_id == sa.bindparam("workspace_id"))
    .order_by(task_credentials.c.id.desc())
)


class Vault(Service):
    def keep(self, workspace_id: str, credential: Credential) -> None:
        sealed = self._cipher.encrypt(credential.model_dump_json().encode())
        with self.site.database.write() as connection:
            connection.execute(task_credentials.insert(), {"workspace_id": workspace_id, "sealed": sealed})

    def resolve(self, workspace_id: str, reference: str, access_token: str) -> str:
        found = next((each for each in self.credentials(workspace_id) if each.reference == reference), None)
        if found is None:
            raise Refused("credential_not_granted", "the reference is not registered in the task's workspace")
        if not same_secret(access_token, found.access_token):
            raise Refused("bad_access_token", f"the token does not open {reference!r}")
        return found.value

    def secrets(self, workspace_id: str) -> list[str]:
        """Every value and token, whether or not a task may use it."""
        return [text for each in self.credentials(workspace_id) for text in (each.value, each.access_token) if text]

    def mask(self, workspace_id: str, text: str) -> str:
        return mask(text, self.secrets(workspace_id))

    def credentials(self, workspace_id: str) -> list[Credential]:
        """Newest first."""
        with self.site.database.read() as connection:
            rows = connection.scalars(_OF_WORKSPACE, {"workspace_id": workspace_id}).all()
        return [Credential.model_validate_json(self._cipher.decrypt(sealed)) for sealed in rows]

    @functools.cached_property
    def _cipher(self) -> Fernet:
        return Fernet(kept_secret(self.site.folder / "vault.key", Fernet.generate_key))
