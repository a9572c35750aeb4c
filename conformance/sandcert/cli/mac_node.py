"""`sandcert mac-node`"""

import sys
from pathlib import Path

import click

from sandcert.cli.verify_mac import policy_option, team_option
from sandcert.contract.errors import UsageError
from sandcert.evidence.mac import Kind, Policy, node
from sandcert.keys import read_private_key
from sandcert.text import printable

_FILE = click.Path(dir_okay=False, path_type=Path)


def _filled(context: click.Context, option: click.Parameter, value: str) -> str:
    if not value.strip():
        raise click.BadParameter("it is empty")
    return value


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A second product, as from `*.app`, must not start a build that overwrites the build log."""
        after_dashes = len(args) - args.index("--") - 1 if "--" in args else 0
        rest = super().parse_args(ctx, args)
        if len(ctx.params["xcodebuild"]) > after_dashes:
            raise click.UsageError("give one product; arguments for xcodebuild go after --", ctx)
        return rest


@click.command("mac-node", cls=_Command)
@click.argument("product", type=click.Path(path_type=Path))
@click.argument("xcodebuild", nargs=-1, metavar="[-- XCODEBUILD_ARGUMENTS...]")
@team_option
@policy_option
@click.option("--node-id", required=True, callback=_filled, help="The name that this node's key is listed under.")
@click.option("--key", required=True, type=_FILE, help="This node's Ed25519 private key, in PEM form.")
@click.option("--task-id", required=True, callback=_filled)
@click.option("--input-version", required=True, callback=_filled)
@click.option("--build-log", required=True, type=_FILE, help="Written if this command builds, and read if not.")
@click.option("--out", type=_FILE, default="receipt.json", show_default=True, help="Where the receipt goes.")
@click.option("--before-notarization", is_flag=True, help="Do not ask that Developer ID code be notarized yet.")
def command(
    product: Path,
    xcodebuild: tuple[str, ...],
    team: str,
    kind: str,
    node_id: str,
    key: Path,
    task_id: str,
    input_version: str,
    build_log: Path,
    out: Path,
    before_notarization: bool,
) -> None:
    """On a Mac: check PRODUCT with codesign, spctl and stapler, and sign a receipt that ties it to a task.

    Arguments after `--` go to xcodebuild, which then runs first. A bundle is zipped beside the receipt, and the
    receipt is for that zip. Exits with 0 if no check failed, and with 1 if one did.
    """
    node.require_mac()
    job = node.Job(task_id, input_version, Policy(team, Kind(kind)), not before_notarization, build_log)
    private_key = read_private_key(key)
    if len({path.resolve() for path in (product, key, build_log, out)}) < 4:
        raise UsageError("the product, --key, --build-log and --out must be four different paths")
    out.parent.mkdir(parents=True, exist_ok=True)
    built = []
    if xcodebuild:
        build_log.parent.mkdir(parents=True, exist_ok=True)
        out.unlink(missing_ok=True)  # it names the build log that is about to be replaced
        built.append(node.build(xcodebuild, build_log))
        if built[0].status == "fail":  # whatever is at PRODUCT is from an earlier build
            click.echo(printable(f"xcodebuild failed, so there is no receipt. Its log is {build_log}"))
            sys.exit(1)
    for path in (product, build_log):
        if not path.exists():
            raise UsageError(f"{path} does not exist")
    if product.is_dir():
        bundle, product = product, out.with_name(f"{product.resolve().name}.zip")
        node.pack(bundle, product)
    signed = node.attest(product, job, node_id, private_key, built)
    out.write_text(signed.model_dump_json(indent=2) + "\n", encoding="utf-8")
    for result in signed.tools:
        said = "" if result.status == "pass" else f": {' '.join(result.output.split())}"
        click.echo(printable(f"{result.status:<10} {result.tool} {result.arguments[0]}{said}"))
    click.echo(printable(f"Receipt for {product}: {out}"))
    sys.exit(1 if any(result.status == "fail" for result in signed.tools) else 0)
