"""The MCP door to Rebut: schemas, workers and progress."""

import argparse
import os
from pathlib import Path

from rebut import __version__


def main() -> None:
    parser = argparse.ArgumentParser(prog="rebut-mcp", description="Serve Rebut's tools over MCP on stdio.")
    parser.add_argument(
        "--root",
        type=Path,
        metavar="DIR",
        default=os.environ.get("CLAUDE_PROJECT_DIR", "."),
        help="the project, outside which nothing is read (default: $CLAUDE_PROJECT_DIR, or else here)",
    )
    parser.add_argument("--version", action="version", version=f"rebut-mcp {__version__}")
    root = parser.parse_args().root.expanduser()
    if not root.is_dir():
        parser.error(f"--root {root} is not a folder")

    # Workers import this package too, and should not pay for the SDK.
    from rebut_mcp.server import RebutServer

    RebutServer(root).run()
