"""What must be true of the answer to any input. Each function takes a folder of its own to work in."""

import io
import json
from contextlib import suppress

from rich.console import Console

from rebut import api
from rebut.render.markdown import as_markdown
from rebut.render.page import as_page
from rebut.render.sarif import as_sarif
from rebut.render.text import as_text
from rebut.report.verdicts import Verdict
from rebut.tasks.showing import subject_of

MAX_STATES = 60
# These speak of an argument, and name it in the message.
_PLACELESS = {"input.argument"}


class Broken(AssertionError):
    """The first argument is the same for every breach of one kind."""


def answered(report):
    """Whether the input was accepted. A refusal must say where, and any report must be printable."""
    json.dumps(report.to_json(), allow_nan=False)
    for finding in report.findings if report.verdict is Verdict.REFUSED else ():
        if finding.code == "layout.unsafe":
            raise Broken("formatting changes the meaning")
        if finding.severity == "error" and not finding.location and finding.code not in _PLACELESS:
            raise Broken(f"{finding.code} names no place", finding.message)
    return report.verdict is not Verdict.REFUSED


def views(report, subject):
    yield lambda: as_text(report, subject.project, Console(file=io.StringIO(), width=80)).encode()
    yield lambda: json.loads(as_sarif(report, subject))
    yield lambda: as_markdown(report, subject).encode()
    yield lambda: as_page([(report, subject)]).encode()


def shown(report, subject):
    answered(report)
    for view in views(report, subject):
        view()


def design(root, file):
    """Checks a design, and gives the further trials that it is fit for."""
    options = {"root": root, "max_states": MAX_STATES}
    report, subject = api.check(file, **options), subject_of(file, options)
    accepted = answered(report)
    yield from views(report, subject)
    if file.endswith(".rebut"):
        yield lambda: answered(api.fmt(file, check=True, root=root))
    if accepted:
        yield lambda: shown(api.reach(file, **options), subject)
        yield lambda: shown(api.check(file, why=True, symmetry=True, **options), subject)
        yield lambda: shown(api.graph_snapshot(file, **options), subject)
        yield lambda: shown(api.simulate(file, generate=2, **options), subject)
        yield lambda: _reads_back(api.export(file, "rebut", **options), report, options)
        for to in ("mermaid", "dot", "promela", "tla"):
            yield lambda to=to: _exported(api.export(file, to, **options))


def _exported(report):
    return answered(report) and report.text.encode()


def _reads_back(exported, checked, options):
    """Where both were searched to the end, the export has as many states and the same verdicts."""
    if not _exported(exported):
        return
    again = api.check(source=exported.text, **options)
    if again.verdict is Verdict.REFUSED:
        raise Broken(f"its export is refused with {again.findings[0].code}", again.summary, exported.text)
    if all(machine.exhaustive for machine in (*checked.machines, *again.machines)):
        verdicts = {claim.id: claim.verdict for claim in checked.claims}
        states = [[machine.states for machine in report.machines] for report in (checked, again)]
        if states[0] != states[1] or any(
            verdicts.get(one.id, one.verdict) != one.verdict for one in again.claims
        ):
            raise Broken("its export means something else", exported.text)


def patch(root, file):
    """The file holds the arguments as JSON, with the design as `source`."""
    given = None
    with suppress(ValueError):
        given = json.loads((root / file).read_bytes())
    if isinstance(given, dict) and isinstance(source := given.get("source"), str):
        options = {"root": root, "max_states": MAX_STATES, "source": source}
        asked = {key: given.get(key) for key in ("ops", "fixes", "intent", "justifications")}
        answered(report := api.propose_patch(**asked, **options))
        yield from views(report, subject_of(None, options, asked))


def log(root, file):
    for name in LOGGED:
        options = {"root": root, "max_states": MAX_STATES * 5, "source": LOGGED[name]}
        answered(report := api.conform(oracle=file, **options))
        yield from views(report, subject_of(None, options))


def mapping(root, file):
    options = {"root": root, "max_states": MAX_STATES * 5}
    answered(report := api.conform(file, io.BytesIO(MAPPED_LOG), **options))
    yield from views(report, subject_of(file, options))
    yield from design(root, file)


def argument(root, file):
    """The file holds one line, which is tried as each argument that is parsed."""
    text = (root / file).read_bytes().decode(errors="surrogateescape")  # as a command line is decoded
    options = {"root": root, "max_states": MAX_STATES, "source": SHOP}
    for ask, asked in [
        (api.simulate, {"events": text}),
        (api.cover, {"expr": text}),
        (api.check, {"claim": text}),
        (api.check, {"constants": {"N": text}}),
        (api.check, {"sweep": {"N": text}}),
        (api.recovery, {"expr": "stock == 1", "assume": text}),
    ]:
        answered(report := ask(**asked, **options))
        yield from views(report, subject_of(None, options, asked))


SHOP = """system Shop {
  const N = 1
  var stock: 0..N = 1
  var row: array[0..1] of {x, y}? = none
  var seen: set of 0..1 = {}
  var last: record { n: 0..1, ok: bool } = {n: 0, ok: false}
  channel jobs: queue[1] of 0..1 blocking
  machine Buyer[i: 0..1] {
    event buy(m: 0..1), confirm
    fault crash at most 1
    initial state held
    state busy
    final state confirmed
    take: held -> busy on buy(m) when stock > 0 { stock -= 1; send jobs(m) }
    busy -> held after 2s { stock = 1; row[i] = x }
    busy -> held on crash
    busy -> confirmed on confirm
    action read on jobs(j) { seen.add(j) }
  }
  claim LEFT: always stock >= 0
}
"""
LOGGED = {
    "plain": SHOP,
    "mapped": SHOP + 'mapping { shrink m, instance = index(0); shrink stock = cap(1); ignore "debug.*" }',
    "graph": "store db\nnode api { effect read db; effect emit paid }\nnode pay { on paid }\n"
    'route "GET /a" -> api',
}
MAPPED = (
    SHOP
    + """mapping for Shop {
  case = case_id, ctx.box
  action = "event"
  time = when
  time_format = "%d %b %Y %H:%M:%S"
  instance = worker
  resolution = 1s
  observe state = phase
  argument m = message
  rename "mail.sent", "mail.resent" = buy
  ignore "debug.*", host
  shrink m, instance = index(0)
  shrink stock = offset(0)
}
"""
)
MAPPED_LOG = b"""case_id,ctx.box,event,when,worker,phase,message,stock
1,a,mail.sent,01 Feb 2024 10:00:00,w7,busy,m9,5
1,a,confirm,01 Feb 2024 10:00:01,w7,confirmed,,5
"""
