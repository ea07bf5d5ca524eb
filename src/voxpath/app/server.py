"""The app's server. It keeps nothing: the browser holds the recordings, and sends them each time."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from voxpath.app import views
from voxpath.audio.sound import MAX_BYTES
from voxpath.detector.predict import Detector
from voxpath.errors import VoxpathError

T = TypeVar("T")
_AT_ONCE = 2
"""Requests that may hold an upload in memory."""
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
        "img-src data:; media-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class _TooLargeError(VoxpathError):
    def __init__(self) -> None:
        super().__init__(
            f"over the limit of {MAX_BYTES // 2**20} MiB. Cut the recording, or keep only a video's sound"
        )


def create_app(model: Detector, port: int) -> FastAPI:
    """It answers only to this machine's own names for `port`, so that no other site can use it."""
    app = FastAPI(openapi_url=None)
    hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
    turns = asyncio.Semaphore(_AT_ONCE)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        host = request.headers.get("host", "")
        if host not in hosts or request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse(f"Open http://127.0.0.1:{port}/", 403, _HEADERS)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(VoxpathError)
    def explain(request: Request, error: VoxpathError) -> Response:
        return PlainTextResponse(str(error), 413 if isinstance(error, _TooLargeError) else 400)

    async def analyse(request: Request, view: Callable[[bytes], T]) -> T:
        if int(request.headers.get("content-length", 0)) > MAX_BYTES:
            raise _TooLargeError
        async with turns:
            return await run_in_threadpool(view, await _body(request))

    @app.get("/")
    def index() -> Response:
        return HTMLResponse(views.index(model))

    @app.post("/recording")
    async def recording(request: Request, channel: int | None = None) -> Response:
        return HTMLResponse(await analyse(request, lambda data: views.recording(data, channel)))

    @app.post("/page")
    async def page(request: Request) -> Response:
        return JSONResponse(await analyse(request, lambda data: views.patient(model, data)))

    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


async def _body(request: Request) -> bytes:
    """In memory, where a multipart form would spill to disk."""
    chunks, size = [], 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > MAX_BYTES:
            raise _TooLargeError
        chunks.append(chunk)
    return b"".join(chunks)
