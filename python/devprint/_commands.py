"""The package's commands."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from ._library import TREE

TOOLS = {
    "doctor": "print on each device, and say what to fix",
    "inspect": "list the kernels in a file that can print",
}
EXAMPLES = """examples:
  python -m devprint doctor
  python -m devprint inspect ./app
  python -m devprint install-kernel --sys-prefix"""


def devprint(*subcommand: str) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(TREE / "bin/devprint", ["devprint", *subcommand, *sys.argv[1:]])


def devprint_run() -> NoReturn:
    devprint("run")


def install_kernel(name: str, user: bool, prefix: str | None) -> str:
    from ipykernel.kernelspec import get_kernel_dict
    from jupyter_client.kernelspec import KernelSpecManager

    spec = get_kernel_dict()
    # Not LD_PRELOAD in the spec's env, which would replace the user's own.
    spec["argv"].insert(0, str(TREE / "bin/devprint-run"))
    spec["display_name"] = "Python (devprint)" if name == "devprint" else f"{name} (devprint)"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "spec")
        folder.mkdir()
        (folder / "kernel.json").write_text(json.dumps(spec, indent=1))
        return str(KernelSpecManager().install_kernel_spec(str(folder), name, user, prefix=prefix))


def main() -> None:
    if len(sys.argv) > 1 and sys.argv[1] in (*TOOLS, "--version"):
        devprint()
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="python -m devprint", epilog=EXAMPLES, formatter_class=layout
    )
    # The native command handles this and the tools; they are declared here for --help.
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in TOOLS.items():
        commands.add_parser(name, help=summary)
    install = commands.add_parser(
        "install-kernel",
        help="add a Jupyter kernel that runs this Python with devprint preloaded",
        epilog="examples:\n  %(prog)s\n  %(prog)s --sys-prefix --name gpu",
        formatter_class=layout,
    )
    place = install.add_mutually_exclusive_group()
    place.add_argument("--user", action="store_true", help="for the current user (the default)")
    place.add_argument("--sys-prefix", action="store_true", help="into this Python environment")
    install.add_argument("--name", default="devprint", help="the kernel's name (default: devprint)")
    options = parser.parse_args()
    try:
        folder = install_kernel(
            options.name.strip(), not options.sys_prefix, sys.prefix if options.sys_prefix else None
        )
    except ModuleNotFoundError as error:
        sys.exit(f"devprint: {error}; install it with: pip install ipykernel")
    except (OSError, ValueError) as error:
        sys.exit(f"devprint: cannot install the kernel: {error}")
    print(f"Installed the kernel in {folder}")
