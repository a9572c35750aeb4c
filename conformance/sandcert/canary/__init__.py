"""A listener that the suite owns, and shell probes that try to reach it. Its log, not the sandbox, is the judge.

canary = canary_for(trial)
marker = canary.watch()
sandbox.run(send_command([(canary.routes[0], marker)]), timeout=30)
reached = bool(canary.hits(marker))
"""

from sandcert.canary.access import canary_for
from sandcert.canary.log import Canary, Hit, Route
from sandcert.canary.probes import connect_commands, connected, send_command

__all__ = ["Canary", "Hit", "Route", "canary_for", "connect_commands", "connected", "send_command"]
