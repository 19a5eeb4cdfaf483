from textwrap import dedent, indent

import pytest

from imported import FIXTURES, auth, findings, write
from rebut import api

FASTAPI = """
import os
from typing import Annotated
from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Request, Response, Security, status
from fastapi.security import HTTPBearer
strict, lenient = HTTPBearer(), HTTPBearer(auto_error=False)
app = FastAPI()
"""
FLASK = """
from functools import wraps
from flask import Blueprint, Flask, abort, g, redirect, request, session, url_for
from flask_jwt_extended import jwt_required
from flask_login import current_user, login_required
app = Flask(__name__)
"""


def routes(root, head, text):
    return auth(write(root, {"app/main.py": head + dedent(text)}), "app")


def test_fastapi_routes_across_modules():
    assert auth(FIXTURES / "library", "src/library") == {
        "GET /health": "public",
        "GET /v1/books": "public",
        "POST /v1/books": "user",
        "GET /v1/books/{number}": "public",
        "DELETE /v1/books/{number}": "public",
        "GET /v1/loans": "user",
        "POST /v1/loans": "user",
    }


DENY = "raise HTTPException(status_code=status.HTTP_401_UNAUTHORIZED)"
REFUSING_DEPENDENCIES = [
    "guard = strict",
    "def guard(token=Security(strict)): pass",
    "def guard(token: Annotated[object, Depends(strict)]): pass",
    "def make(role):\n def check(token=Depends(strict)): pass\n return check\nguard = make('admin')",
    "class Check:\n def __call__(self, token=Depends(strict)): pass\nguard = Check()",
    f"def guard(token=Depends(lenient)):\n if token is None: {DENY}",
    f"def guard(x_key: str = Header(None)):\n if x_key != 'k': {DENY}",
    f"def guard(request: Request):\n key = request.headers.get('key')\n if not key or len(key) < 9: {DENY}",
    f"def who(token=Depends(lenient)):\n if not token: return None\n return 1\n"
    f"def guard(user=Depends(who)):\n if not user: {DENY}",
]
ADMITTING_DEPENDENCIES = [
    "guard = lenient",
    "guard = HTTPBearer(auto_error='STRICT' in os.environ)",
    "guard = HTTPBearer(**{'auto_error': False})",
    "class Settings:\n strict = True\nsettings = Settings()\nsettings.strict = False\n"
    "guard = HTTPBearer(auto_error=settings.strict)",
    "guard = strict\nif os.name: guard = lenient",
    "guard = strict\ndef relax():\n global guard\n guard = lenient\nrelax()",
    "def get_current_user(): return 'guest'\nguard = get_current_user",
    "class Mine(HTTPBearer):\n async def __call__(self): pass\nguard = Mine()",
    f"def guard(token=Depends(lenient)):\n if token and token.credentials != 'k': {DENY}",
    f"def guard(token=Depends(lenient)):\n if os.name: return\n if not token: {DENY}",
    f"def guard(token=Depends(lenient)):\n token = token or 'guest'\n if not token: {DENY}",
    "def guard(token=Depends(lenient)):\n if not token: return Response(status_code=401)",
    "def guard(token=Depends(lenient)):\n if not token: HTTPException(401)",
    f"def guard(token=Depends(lenient)):\n try:\n  if not token: {DENY}\n except Exception: pass",
    f"def guard(x_key: str = Header('k')):\n if x_key != 'k': {DENY}",
    f"def guard(x_key: str = Header(None)):\n if x_key != os.getenv('UNSET'): {DENY}",
    f"def guard(request: Request):\n if not request.headers.get('key', 'k'): {DENY}",
    f"def who(token=Depends(lenient)): return token or 'guest'\n"
    f"def guard(user=Depends(who)):\n if not user: {DENY}",
]
DEPENDING = "\n@app.get('/a')\ndef a(user=Depends(guard)): pass"


@pytest.mark.parametrize("text", REFUSING_DEPENDENCIES + ADMITTING_DEPENDENCIES)
def test_a_dependency_is_a_login_only_if_it_refuses_the_anonymous(tmp_path, text):
    expected = "user" if text in REFUSING_DEPENDENCIES else "public"
    assert routes(tmp_path, FASTAPI, text + DEPENDING) == {"GET /a": expected}


FASTAPI_WIRING = """
    def handler(): pass
    inner, outer = APIRouter(prefix="/in"), APIRouter(prefix="/out", dependencies=[Depends(strict)])
    inner.api_route("/a", methods=["put", "PATCH"])(handler)
    outer.include_router(inner, prefix="/mid")
    outer.add_api_route("/b", handler)

    def attach(to):
        for router in [outer, inner]:
            to.include_router(router)

    attach(app)
    locked, sub = FastAPI(dependencies=[Depends(strict)]), FastAPI()
    locked.add_api_route("/c", handler)
    locked.add_route("/d", lambda request: Response(), methods=["GET"])
    sub.add_api_route("/e", handler)
    locked.mount("/sub", sub)
    app.mount("/locked", locked)
"""


def test_fastapi_prefixes_and_dependencies_pass_down_but_not_through_a_mount(tmp_path):
    assert routes(tmp_path, FASTAPI, FASTAPI_WIRING) == {
        "PUT /in/a": "public",
        "PATCH /in/a": "public",
        "PUT /out/mid/in/a": "user",
        "PATCH /out/mid/in/a": "user",
        "GET /out/b": "user",
        "GET /locked/c": "user",
        "GET /locked/d": "public",
        "GET /locked/sub/e": "public",
    }


def wrapper(body):
    inner = indent(f"{body}\nreturn view()", "  ")
    return (
        f"def guard(view):\n @wraps(view)\n def wrapped():\n{inner}\n return wrapped\n@app.get('/a')\n@guard"
    )


REFUSING_VIEWS = [
    "@app.get('/a')\n@login_required",
    "@app.route('/a')\n@jwt_required(fresh=True)",
    wrapper("if 'user' not in session: return redirect('/login')"),
    wrapper("if not current_user.is_authenticated: abort(401)"),
    wrapper("key = request.headers.get('key')\nif not key: return {}, 401"),
    "@app.before_request\ndef gate():\n if not request.authorization: abort(401)\n@app.get('/a')",
    "@app.before_request\n@login_required\ndef gate(): pass\n@app.get('/a')",
]
ADMITTING_VIEWS = [
    "@login_required\n@app.get('/a')",
    "@app.get('/a')\n@jwt_required(optional=True)",
    "@app.get('/a')\n@jwt_required(True)",
    "def login_required(view): return view\n@app.get('/a')\n@login_required",
    wrapper("if 'user' not in session: redirect('/login')"),
    wrapper("if request.method == 'GET': return view()\nif 'user' not in session: abort(401)"),
    wrapper("if 'user' not in session and request.is_json: abort(401)"),
    "if app.debug:\n @app.before_request\n def gate(): abort(401)\n@app.get('/a')",
    "def unused():\n @app.before_request\n def gate(): abort(401)\n@app.get('/a')",
    "@app.before_request\ndef gate():\n if request.path == '/a': return\n abort(401)\n@app.get('/a')",
]
VIEW = "\ndef a(): return ''"


@pytest.mark.parametrize("text", REFUSING_VIEWS + ADMITTING_VIEWS)
def test_a_decorator_or_hook_is_a_login_only_if_it_refuses_the_anonymous(tmp_path, text):
    assert routes(tmp_path, FLASK, text + VIEW) == {"GET /a": "user" if text in REFUSING_VIEWS else "public"}


FLASK_WIRING = """
    def view(**parts): return ""
    child, parent = Blueprint("c", __name__, url_prefix="/c/"), Blueprint("p", __name__, url_prefix="/old")
    child.add_url_rule("/<int:id>", view_func=view, methods=("GET", "POST"))

    @parent.before_request
    def gate():
        if not session.get("user"):
            abort(401)

    parent.register_blueprint(child)
    app.add_url_rule("/wrapped", "w", login_required(view))

    def create():
        app.register_blueprint(parent, url_prefix="/p")
        app.register_blueprint(child, name="open")

    create()
"""


def test_a_blueprint_takes_the_prefix_and_hooks_of_each_place(tmp_path):
    assert routes(tmp_path, FLASK, FLASK_WIRING) == {
        "GET /c/<int:id>": "public",
        "POST /c/<int:id>": "public",
        "GET /p/c/<int:id>": "user",
        "POST /p/c/<int:id>": "user",
        "GET /wrapped": "user",
    }


def test_a_factory_with_settings_and_re_exports(tmp_path):
    files = {
        "app/__init__.py": """
            import flask
            from .config import settings
            def create_app():
                app = flask.Flask(__name__)
                from . import blog
                app.register_blueprint(blog.bp, url_prefix=settings.PREFIX + "/blog")
                return app""",
        "app/config.py": "class Settings:\n PREFIX: str = '/v2'\nsettings = Settings()",
        "app/blog/__init__.py": "from .base import *\nfrom . import views",
        "app/blog/base.py": "from flask import Blueprint\nbp = Blueprint('blog', __name__)",
        "app/blog/views.py": "from app.blog import bp\n@bp.post('/')\ndef post(): pass",
        "app/tests/test_it.py": "from app.blog import bp\n@bp.get('/only-in-tests')\ndef get(): pass",
    }
    assert auth(write(tmp_path, files), "app") == {"POST /v2/blog/": "public"}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("app.get(os.environ['P'])(print)", "GET ..."),
        ("app.add_api_route('/a', print, methods=os.environ['M'])", "* /a"),
        ("APIRouter(prefix='/r').get('/a')(print)", "GET .../r/a"),
        ("elsewhere.get('/a')(print)", "GET .../a"),
        ("app.include_router(elsewhere(), prefix='/r')", "* /r... in app/main.py"),
        ("app.mount('/m', elsewhere)", "* /m... in app/main.py"),
        ("FastAPI(routes=elsewhere)", "* ... in app/main.py"),
    ],
)
def test_what_cannot_be_traced_is_opaque(tmp_path, text, name):
    assert routes(tmp_path, FASTAPI, text) == {name: "public"}
    assert findings(tmp_path, "app", "import") == [("import.opaque", "app/main.py:8")]


def test_an_override_outside_the_tests_puts_every_dependency_in_doubt(tmp_path):
    text = "guard = strict\napp.dependency_overrides[strict] = lambda: None" + DEPENDING
    assert routes(tmp_path, FASTAPI, text) == {"GET /a": "public", "* ... in app/main.py": "public"}


def test_the_least_protected_of_two_definitions_stands(tmp_path):
    text = "app.get('/a', dependencies=[Depends(strict)])(print)\nif os.name: app.get('/a')(print)"
    assert routes(tmp_path, FASTAPI, text) == {"GET /a": "public"}


@pytest.mark.parametrize(
    ("head", "text"),
    [
        (FASTAPI, "def guard(user=Depends(sso.user)): pass" + DEPENDING),
        (
            FASTAPI,
            "r = APIRouter(dependencies=[Depends(sso.user)])\nr.get('/a')(print)\napp.include_router(r)",
        ),
        (FLASK, "@app.get('/a')\n@sso.user" + VIEW),
    ],
    ids=["nested", "on a router", "decorator"],
)
def test_a_guard_that_the_design_vouches_for_gives_only_an_opaque_pass(tmp_path, head, text):
    write(tmp_path, {"app/main.py": head + text})

    def level(guard):
        source = f'import "app"; route "GET /a" {{ auth = user }}; principal P {{ logs_in_by = {guard} }}'
        claims = api.graph_snapshot(source=source, root=tmp_path).manifest.claims
        return next(claim.level for claim in claims if claim.id == "INV-API-3")

    assert [level("sso.user"), level("another")] == ["opaque", "unverified"]


def test_a_declared_route_does_not_pass_while_its_module_cannot_be_parsed(tmp_path):
    write(tmp_path, {"app/main.py": FASTAPI + "@app.get('/a')\ndef ("})
    source = 'import "app"; route "GET /a" { auth = user }'
    assert findings(tmp_path, code="api", source=source) == [("api.route.missing", "<source>:1")]


def test_other_calls_of_get_and_patch_are_not_routes(tmp_path):
    assert routes(tmp_path, FASTAPI, "client.get('/a')\n@mock.patch('os.name')\ndef f(): pass") == {}


def test_a_design_that_claims_a_login_fails_at_the_code():
    source = 'import "src/library" as App; route "DELETE /v1/books/{isbn}" { auth = user }'
    found = findings(FIXTURES / "library", code="api.route.auth", source=source)
    assert found == [("api.route.auth", "src/library/api/books.py:25")]
