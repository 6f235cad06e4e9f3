"""Who the operator is, and the requests that nobody may make."""

import json
import os
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import gradio as gr
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from discern_core.files import MAX_BYTES, MB

MAX_BODY = 2 * MB
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def is_operator(page: gr.Blocks, request: gr.Request) -> bool:
    """Whether a request comes straight from this machine, to a server that only this machine can reach."""
    headers = request.headers
    host = headers.get("host", "")
    return (
        not (page.share or page.root_path or os.environ.get("SPACE_ID"))
        and all(map(_is_loopback, (page.server_name, request.client.host, urlsplit(f"//{host}").hostname)))
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and not any(name.startswith(_PROXY_HEADERS) for name in headers)
        # A bare nginx proxy_pass adds no header, but speaks HTTP/1.0.
        and request.request.scope["http_version"] != "1.0"
    )


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


class Guard:
    """Bounds every request, and shuts the ways in which Gradio would fetch a URL or save a session."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._uploads = RequestBodyLimitMiddleware(app, MAX_BYTES + MB)
        self._others = RequestBodyLimitMiddleware(self._screen, MAX_BODY)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif "://" in scope["path"] or scope["path"].endswith("/deep_link"):
            await JSONResponse({"detail": "不提供这个地址。"}, 403)(scope, receive, send)
        elif scope["path"].endswith("/gradio_api/upload"):
            await self._uploads(scope, receive, send)
        else:
            await self._others(scope, receive, send)

    async def _screen(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        body = await Request(scope, receive).body()
        try:
            json.loads(body or "{}", object_hook=_refuse_file)
        except (ValueError, RecursionError):
            await JSONResponse({"detail": "请求须是 JSON，且不能含有文件路径或网址。"}, 400)(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, again, send)


def _refuse_file(value: dict[str, Any]) -> dict[str, Any]:
    """Gradio opens or downloads whatever looks like its FileData, in any input, before a handler runs."""
    if "meta" in value:
        raise ValueError
    return value
