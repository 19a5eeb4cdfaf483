"""The review page: one HTML file that needs no network. The templates escape whatever they are given."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rebut import __version__
from rebut.model.types import show_data
from rebut.render import phrases
from rebut.render.page import layout
from rebut.render.page.players import player_of
from rebut.render.pictures.structures import structure_of
from rebut.render.subjects import Place, Subject
from rebut.report.reports import Report
from rebut.report.wording import counted

Shown = tuple[Report, Subject]

MOST_FINDINGS = 100

_FOLDER = Path(__file__).parent


def as_page(shown: Sequence[Shown]) -> str:
    style, script = _asset("page.css"), _asset("page.js")
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    return _render("page.html", shown=shown, style=style, script=script, policy=policy)


def as_app() -> str:
    """An empty page for an MCP host, which sets its policy and hands it each result `as_fragment`."""
    script = _asset("page.js") + _asset("app.js")
    return _render("page.html", shown=(), style=_asset("page.css"), script=script, policy="")


def as_fragment(report: Report, subject: Subject) -> str:
    return _render("articles.html", shown=[(report, subject)])


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def _asset(name: str) -> Markup:
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalized,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (
        *(phrases.assignments, phrases.causes, phrases.claim_notes, phrases.extent, phrases.repetition),
        *(phrases.unsaid_invariant, layout.clipped, layout.has_graphviz, layout.laid_out, layout.width_of),
        *(phrases.afterwards, phrases.reasons, show_data, counted, player_of, structure_of),
    )
    environment.globals |= {helper.__name__: helper for helper in helpers}
    environment.globals |= {"place_of": Place.of, "version": __version__, "MOST_FINDINGS": MOST_FINDINGS}
    environment.filters["prose"] = _prose
    return environment


def _finalized(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.1f}".removesuffix(".0")
    return phrases.visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _prose(message: str) -> Markup:
    parts = enumerate(phrases.quotations(phrases.visible(message)))
    return Markup().join(Markup("<code>{}</code>").format(part) if odd % 2 else part for odd, part in parts)
