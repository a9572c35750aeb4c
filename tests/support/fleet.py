"""The reference's fleet, set up for tests and benchmarks."""

import contextlib
import functools
from collections import Counter

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import Computer
from sandcert.engine.threads import together
from sandcert_reference.platform import ReferencePlatform
from support.server import serving

LAPTOP = Computer(hostname="laptop", os="linux", arch="x86_64", work_dir="/work")


def open_platform(folder, database_url=None):
    """The fleet starts no sandbox of its own, so it gets no provider."""
    return contextlib.closing(ReferencePlatform(folder, None, database_url=database_url, testing=True))


@contextlib.contextmanager
def two_replicas(folder, database_url):
    """A client for each of two servers that share a database and a folder."""
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(serving("--data", folder, "--database", database_url)) for _ in range(2)]
        yield [stack.enter_context(contextlib.closing(server.platform())) for server in servers]


def race_to_redeem(replicas, organisation, machines):
    """Machines redeem one ticket at once, in turn on each replica. Gives how many met each end."""
    user = replicas[0].organisations.add_user(organisation, "racer", "member")
    invitation = replicas[0].enrollment.invite(user.id)

    def redeem(index):
        try:
            replicas[index % len(replicas)].enrollment.redeem(invitation.ticket, Computer(hostname=str(index)))
        except Refused as no:
            return no.code
        return "won"

    ends = together(functools.partial(redeem, index) for index in range(machines))
    bound = replicas[-1].enrollment.sandbox(user.id, invitation.sandbox_id).computer
    assert ends[int(bound.hostname)] == "won", "the machine that is bound was told that it lost"
    return Counter(ends)
