use crate::{at, check};

const DEPENDENCIES: &str = r#"
--- app/__init__.py
--- app/deps.py
from typing import Annotated
from fastapi import Depends, Header, HTTPException, Request
from fastapi.security import OAuth2PasswordBearer, HTTPBearer
bearer = OAuth2PasswordBearer(tokenUrl="token")
def current_user(token: Annotated[str, Depends(bearer)]): return token
def auth_user(token=Depends(HTTPBearer(auto_error=False))): return token
def strict(user=Depends(auth_user)):
    if user is None: raise HTTPException(401)
def api_key(x_api_key: str = Header()): pass
class Pool: client = None
def limited(user=Depends(auth_user)):
    if Pool.client is None: raise RuntimeError("not started")
class Needs:
    def __init__(self, roles): self.roles = roles
    def __call__(self, user=Depends(current_user)): pass
User = Annotated[str, Depends(current_user)]
"#;

#[test]
fn a_dependency_guards_if_anything_in_its_tree_raises() {
    let main = r#"
--- app/main.py
from fastapi import FastAPI, Depends, Security
from .deps import *
app = FastAPI()
from functools import wraps
from wiring import wired
def inject(view):
    @wired
    @wraps(view)
    def wrapper(**given): return view(**given)
    return wrapper
@app.get("/alias")
@inject
def a(user: User): ...
@app.get("/optional")
def b(user=Depends(auth_user), _=Depends(limited)): ...
@app.get("/strict", dependencies=[Depends(strict)])
def c(): ...
@app.api_route("/key/{rest:path}", methods=["PUT", "POST"], dependencies=[Depends(api_key)])
def d(): ...
@app.get("/roles")
def e(_=Depends(Needs(["admin"]))): ...
@app.get("/scopes")
@app.get("/stacked")
def f(user=Security(current_user, scopes=["read"])): ...
"#;
    let routes = check(
        &format!("{DEPENDENCIES}{main}"),
        "GET /alias login; GET /optional open; GET /strict login; PUT /key/{rest} login; POST /key/{rest} login; GET /roles login[admin]
        GET /scopes login[read]; GET /stacked login[read]",
    );
    assert_eq!(at(&routes, "GET", "/alias").guards[0].name, "current_user");
}

#[test]
fn prefixes_and_dependencies_add_up_over_each_inclusion() {
    let main = r#"
--- app/config.py
from pydantic_settings import BaseSettings
class Settings(BaseSettings):
    API: str = "/api"
    ENVIRONMENT: str = "production"
settings = Settings()
--- app/items.py
from fastapi import APIRouter
router = APIRouter(prefix="/items")
@router.get("/{id}")
async def one(id: int): ...
--- app/main.py
import importlib
from fastapi import FastAPI, Depends
from starlette.responses import Response
from app import deps, items
from app.config import settings
def create():
    app, sub = FastAPI(), FastAPI(dependencies=[Depends(deps.strict)])
    for version, needs in {"v1": [], "v2": [Depends(deps.current_user)]}.items():
        app.include_router(items.router, prefix=f"{settings.API}/{version}", dependencies=needs)
    if settings.ENVIRONMENT == "local":
        app.include_router(importlib.import_module("app.items").router, prefix="/debug")
    sub.include_router(items.router)
    app.mount("/sub", sub)
    app.add_api_route("/inner/x", items.one)
    @app.middleware("http")
    async def wall(request, call_next):
        if request.url.path.startswith("/inner") and "authorization" not in request.headers:
            return Response(status_code=401)
        return await call_next(request)
    return app
"#;
    check(
        &format!("{DEPENDENCIES}{main}"),
        "GET /api/v1/items/{id} open; GET /api/v2/items/{id} login; GET /debug/items/{id} open; GET /sub/items/{id} login; GET /inner/x login",
    );
}

#[test]
fn an_allow_list_is_read_as_pairs_and_one_that_the_environment_fills_is_unknown() {
    let app = |allowed: &str| {
        r#"
--- .env
PUBLIC=["/login"]
--- main.py
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic_settings import BaseSettings
class Settings(BaseSettings):
    public: list[str] = []
app, settings = FastAPI(), Settings()
@app.middleware("http")
async def gate(request: Request, call_next):
    if ALLOWED or request.headers.get("Authorization"): return await call_next(request)
    return JSONResponse({}, status_code=401)
@app.post("/login")
def login(): ...
@app.get("/me")
def me(): ...
"#
        .replace("ALLOWED", allowed)
    };
    check(&app(r#"(request.method, request.url.path) in {("POST", "/login")}"#), "POST /login open; GET /me login");
    check(&app("request.url.path in settings.public"), "POST /login unknown; GET /me unknown");
}

#[test]
fn a_refusal_that_is_suppressed_or_overridden_is_no_guard() {
    let app = r#"
--- main.py
from contextlib import suppress
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
app, router = FastAPI(), APIRouter()
router.prefix = "/v1"
def user(request: Request):
    if not request.headers.get("authorization"): raise HTTPException(401)
def maybe_user(request: Request):
    with suppress(HTTPException): return user(request)
@router.get("/me")
def me(who=Depends(user)): ...
@router.get("/feed")
def feed(who=Depends(maybe_user)): ...
app.include_router(router)
"#;
    check(app, "GET /v1/me login; GET /v1/feed open");
    check(&format!("{app}app.dependency_overrides[user] = lambda: None\n"), "GET /v1/me unknown; GET /v1/feed open");
}
