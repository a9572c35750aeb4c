"""The fleet: enrollment, heartbeats, identity and routing."""

from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.dedicated import Dedicated
from sandcert_reference.fleet.enrollment import Enrollment
from sandcert_reference.fleet.heartbeats import Heartbeats
from sandcert_reference.fleet.identity import Identity
from sandcert_reference.fleet.inventory import Inventory
from sandcert_reference.fleet.messages import Messages
from sandcert_reference.fleet.organisations import Licences, Organisations
from sandcert_reference.fleet.routing import Routing
from sandcert_reference.fleet.settings import Settings, TokenStoreHook
from sandcert_reference.site import Service

TOPICS: dict[str, type[Service]] = {
    "organisations": Organisations,
    "licences": Licences,
    "enrollment": Enrollment,
    "heartbeats": Heartbeats,
    "dedicated": Dedicated,
    "inventory": Inventory,
    "identity": Identity,
    "routing": Routing,
    "messages": Messages,
    "settings": Settings,
    "token_store": TokenStoreHook,
    "platform_audit": AuditLog,
}
NOTES: tuple[str, ...] = ()
