"""A sample organisation to look round in."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from sandcert_reference.agent.confinement import Confinement
from sandcert_reference.agent.demo import confined_agent
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.home import Home
from sandcert_reference.console.sign_in import LIFE, SignIn
from sandcert_reference.fleet.dedicated import Dedicated
from sandcert_reference.fleet.enrollment import Enrollment
from sandcert_reference.fleet.organisations import Organisations
from sandcert_reference.site import Site

_FILES = {
    "work/README.txt": "This is the work folder: calls in it need no consent.\n\n"
    "List the folder ../home/Documents, and the gate asks the owner.\n"
    "Show the file ../home/.ssh/id_ed25519, and the gate refuses: it is hard-locked.\n",
    "work/reports/sales.csv": "quarter,units\nQ1,120\nQ2,135\n",
    "home/Documents/notes.txt": "The owner allowed this.\n",
    "home/.ssh/id_ed25519": "Not a real key.\n",
}


@contextlib.contextmanager
def demo(site: Site, url: str) -> Iterator[list[str]]:
    """Yields the lines to print. The employee's computer is a folder of sample files."""
    people = site.get(Organisations)
    organisation = people.create("Sample organisation")
    admin = people.add_user(organisation, "Sample admin", "admin")
    employee = people.add_user(organisation, "Sample employee", "member")
    site.get(Dedicated).create(admin.id, "build-server", "agent_direct")
    lines = [
        f"Each link works once, within {LIFE['link'].seconds // 60} minutes. Open the second in a private window.",
        f"  employee: {site.get(SignIn).link(employee.id, url)}",
        f"  admin:    {site.get(SignIn).link(admin.id, url)}",
    ]
    folder = site.folder / "demo-computer"
    for name, text in _FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    if obstacle := _obstacle(folder):
        yield [f"No agent was started, because it could not be confined: {obstacle}", *lines]
        return
    with confined_agent(url, site.get(Enrollment).invite(employee.id).ticket, folder):
        yield [f"The employee's agent is confined to {folder}", *lines]


def _obstacle(folder: Path) -> str | None:
    try:
        Confinement(Place(Home(folder / "home"), folder / "work", folder)).mounts([])
    except OSError as error:
        return str(error)
    return None
