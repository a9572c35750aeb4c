import textwrap
from pathlib import Path

import click

from sandcert.contract.errors import UsageError
from sandcert.contract.platform import topics
from sandcert.contract.platform.wire import operations

_STARTER = Path(__file__).parent.parent / "fixtures" / "starter"


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=Path)
def command(folder: Path) -> None:
    """Write sandcert.toml and a driver. They run at once, and report everything as not tested."""
    files = {
        folder / "sandcert.toml": (_STARTER / "sandcert.toml").read_text(encoding="utf-8"),
        folder / "sandcert_driver.py": (_STARTER / "driver.py").read_text(encoding="utf-8") + _topics(),
    }
    if present := [str(path) for path in files if path.exists()]:
        raise UsageError(f"{' and '.join(present)} would be overwritten; nothing was written")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
        click.echo(f"Wrote {path}")
    click.echo("Next: run `sandcert run` in that folder, then fill in the driver.")


def _topics() -> str:
    """Made from the protocols, so that the list cannot go out of date."""
    lines = ["", "", "# The topics and hooks. Each protocol's docstrings give its records and refusal codes."]
    for name, topic in topics().items():
        protocol = topic.protocol
        lines += ["#", f"# {name}{' (hook)' if topic.is_hook else ''}: {protocol.__module__}.{protocol.__name__}"]
        about = topic.about.split("\n\n")[0]
        calls = ", ".join(f"{each.name}({', '.join(each.signature.parameters)})" for each in operations(name).values())
        for text in (about, calls):
            lines += textwrap.wrap(text, 110, initial_indent="#     ", subsequent_indent="#     ")
    return "\n".join(lines) + "\n"
