"""A receipt records that a person approved the step from one digest to another, and may be signed."""

import hashlib
import json
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rebut import __version__
from rebut.project.files import Project
from rebut.report.patches import Plan
from rebut.report.refusals import Refusal
from rebut.report.reports import to_json

VERSION = 1
FOLDER = ".rebut/receipts"
SIGNERS = ".rebut/allowed_signers"
NAMESPACE = "rebut-receipt"


@dataclass(frozen=True)
class Receipt:
    """`signers` is the hash of the list of allowed signers as the approver had it."""

    plan: str
    base: str
    result: str
    weakened: tuple[str, ...]
    signers: str


def signers_of(project: Project) -> bytes | None:
    return _as_committed(project.read(SIGNERS)) if project.is_file(project.name(SIGNERS)) else None


def hash_of(signers: bytes | None) -> str:
    return "" if signers is None else f"sha256:{hashlib.sha256(signers).hexdigest()}"


def receipt_files(
    project: Project, path: str, base: str, plan: Plan, key: Path | None, consent: Mapping[str, object]
) -> dict[str, bytes]:
    """`consent` tells what seats said of the plan, where any had a say."""
    content = {
        "version": VERSION,
        "engine": __version__,
        "plan": plan.id,
        "fingerprint": plan.fingerprint,
        "path": path,
        "base": base,
        "result": plan.digest,
        "signers": hash_of(signers_of(project)),
        "class": plan.class_,
        "intent": plan.intent,
        "weakenings": to_json(plan.weakenings),
        "obligations": to_json(plan.obligations),
        **consent,
    }
    data, name = (
        (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode(),
        f"{FOLDER}/{plan.id}.json",
    )
    return {name: data, f"{name}.sig": _signature(data, key)} if key else {name: data}


def read_receipt(project: Project, name: str, signers: bytes | None) -> Receipt:
    """Refuses one that is malformed, or that none of `signers` has signed, if there are any."""
    data = _as_committed(project.read(name))
    try:
        content = json.loads(data)
        weakened = tuple(str(one["element"]) for one in content["weakenings"])
        plan, base, result, hashed = (str(content[key]) for key in ("plan", "base", "result", "signers"))
        version = content["version"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Refusal.of("patch.receipt", f"`{name}` is not a receipt.") from None
    if version != VERSION:
        raise Refusal.of("patch.receipt", f"`{name}` is not of version {VERSION}.", fix="Upgrade Rebut.")
    if signers is not None:
        signature = project.read(f"{name}.sig") if project.is_file(project.name(f"{name}.sig")) else b""
        if not _is_signed(data, _as_committed(signature), signers):
            message = f"`{name}` is not signed by anyone in the base revision's `{SIGNERS}`."
            raise Refusal.of("patch.receipt", message, fix="Approve it with `rebut approve --sign KEY`.")
    return Receipt(plan, base, result, weakened, hashed)


def _as_committed(data: bytes) -> bytes:
    """A checkout may have changed the line ends."""
    return data.replace(b"\r\n", b"\n")


def _signature(data: bytes, key: Path) -> bytes:
    done = _ssh_keygen(["sign", "-q", "-n", NAMESPACE, "-f", str(key.absolute())], data)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise Refusal.of("input.argument", f"Cannot sign with `{key}`: {cause}")
    return done.stdout


def _is_signed(data: bytes, signature: bytes, signers: bytes) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "signers").write_bytes(signers)
        Path(folder, "signature").write_bytes(signature)
        files = ["-f", str(Path(folder, "signers")), "-s", str(Path(folder, "signature"))]
        principals = (
            _ssh_keygen(["find-principals", *files], b"").stdout.decode(errors="replace").splitlines()
        )
        checks = (_ssh_keygen(["verify", "-n", NAMESPACE, "-I", one, *files], data) for one in principals)
        return any(done.returncode == 0 for done in checks)


def _ssh_keygen(arguments: list[str], data: bytes) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *arguments], input=data, capture_output=True)
    except OSError:
        message = "Signed receipts need `ssh-keygen`, which could not be run."
        raise Refusal.of("patch.receipt", message, fix="Install OpenSSH 8.2 or later.") from None
