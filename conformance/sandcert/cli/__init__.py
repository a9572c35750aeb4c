"""The `sandcert` command. Each subcommand is a module with a `command`, imported only when it is used."""

import importlib
import io
import os
import signal
import sys
import threading
from typing import Any

import click

from sandcert.contract.errors import Unavailable, UsageError
from sandcert.text import safe

# The summaries stand here so that `--help` imports no subcommand.
COMMANDS = {
    "run": "Check a sandbox service, a platform or a task's evidence.",
    "list": "List the requirements.",
    "explain": "Show one requirement in full.",
    "init": "Write a configuration and a driver to start from.",
    "selftest": "Run each requirement against the fault that it must catch.",
    "canary": "Listen where a remote sandbox could reach, for network checks.",
    "serve": "Serve the reference platform and sandbox.",
    "plan": "Say where each task of a task list should run.",
    "manifest": "Write a task's manifests from its files.",
    "verify-mac": "Verify an Apple code signature, on any system.",
    "mac-node": "On a Mac: check a product with Apple's tools and sign a receipt.",
    "verify-report": "Verify a signed report, offline.",
    "baseline": "Write a baseline of known failures from a report.",
    "compare": "Compare two runs, or several vendors.",
    "merge": "Join the parts of a split run into one report.",
}
EXIT_PATIENCE = 8.0


class Commands(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a target's text may not fit the terminal's encoding
        if sys.platform != "win32":
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if our parent ignored it, every child would seem to exit 0
        try:
            return super().__call__(*arguments, **options)
        except SystemExit as ending:
            # Python waits at exit for every thread that is no daemon, and a driver may have left one.
            last_resort = threading.Timer(EXIT_PATIENCE, os._exit, [ending.code or 0])
            last_resort.daemon = True
            last_resort.start()
            raise

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has left
        except (UsageError, OSError) as error:
            status, message = 2, str(error)
        except Unavailable as error:
            status, message = 3, str(error)
        except KeyboardInterrupt:
            status, message = 130, "interrupted"
        click.echo(f"sandcert: {safe(message)}", err=True)
        sys.exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sandcert")
def main() -> None:
    """May this agent-sandbox platform go live? Start with: sandcert run --reference"""
