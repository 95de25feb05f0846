"""Keeps other machines, and other web sites through the user's browser, from the server."""

import ipaddress
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from comicpage.errors import require
from komawari.web.request_body import LimitedBody

SAFETY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the address may hold the token
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
NO_TOKEN = "Open the whole address that komawari serve printed, with its token."
NO_TOKEN_PAGE = f"""<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Komawari</title><h1>This address is incomplete, or out of date</h1><p>{NO_TOKEN}</p></html>"""

HOST = r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d+)?"
USUAL_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")  # a browser leaves it out of an origin


@dataclass
class Guard:
    app: ASGIApp
    host: str  # the one listened on
    token: str = ""  # if given, every path must start with it
    most_bytes: int = 2_000_000  # in a request's body
    hosts: Sequence[str] = ()  # further names by which clients know the server
    origins: Sequence[str] = ()  # of other sites whose pages may call it

    def __post_init__(self) -> None:
        hosts, origins = [host.lower() for host in self.hosts], [url.lower().rstrip("/") for url in self.origins]
        for host in hosts:
            require(bool(re.fullmatch(HOST, host, re.A)), f"{host}: is no host's name, such as comics.example")
        for url in origins:
            is_origin = re.fullmatch(rf"[a-z][a-z0-9+.-]*://{HOST}", url, re.A)
            require(bool(is_origin), f"{url}: is no origin, such as http://localhost:3000; name each, with no path")
        self.hosts, self.origins = hosts, [USUAL_PORT.sub(r"\1\2", url) for url in origins]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        body = LimitedBody(receive, headers, self.most_bytes)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                # The next book has the same addresses, so only what can be checked again may be kept.
                sent.update(SAFETY_HEADERS | {"Cache-Control": "no-cache" if "etag" in sent else "no-store"})
            elif body.unread and not message.get("more_body"):
                await send({**message, "more_body": True})
                await body.drain()
                message = {"type": "http.response.body"}
            await send(message)

        root = scope.get("root_path", "") + f"/{self.token}" * bool(self.token)
        path = scope["path"].removeprefix(root)
        refusal = self._without_token(scope["path"], headers) or self._refusal(headers, scope["scheme"], path, body)
        app = refusal or self.app
        # That page may read a refusal too, but its browser's question beforehand is not answered over one.
        if headers.get("origin") in self.origins and not (refusal and scope["method"] == "OPTIONS"):
            app = CORSMiddleware(app, self.origins, ["*"], ["*"], expose_headers=["*"])
        await app({**scope, "root_path": root}, body, send_safely)

    def _without_token(self, path: str, headers: Headers) -> Response | None:
        """The token is a folder in the address, so the page's relative links carry it, and no cookie is needed."""
        if not self.token:
            return None
        given, slash, _ = path.removeprefix("/").partition("/")
        if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            browsing = "text/html" in headers.get("accept", "")
            return HTMLResponse(NO_TOKEN_PAGE, 403) if browsing else JSONResponse({"error": NO_TOKEN}, 403)
        return None if slash else RedirectResponse(f"/{self.token}/")

    def _refusal(self, headers: Headers, scheme: str, path: str, body: LimitedBody) -> JSONResponse | None:
        host = headers.get("host", "").lower()
        linked = path == "/" and headers.get("sec-fetch-mode") == "navigate"
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not linked
        # A proxy may speak HTTPS to the browser, and HTTP to us.
        own = [f"{scheme}://{host}", *[f"https://{host}"] * self._is_listed(host)]
        origin = headers.get("origin", own[0]).lower()
        invited = headers.get("origin") in self.origins
        if not self._is_ours(host) or not (invited or (origin in own and not foreign)):
            return JSONResponse({"error": "this request comes from another site, or is for another host"}, 403)
        try:
            body.check_size()
        except HTTPException as error:
            return JSONResponse({"error": error.detail}, error.status_code)
        return None

    def _is_listed(self, host: str) -> bool:
        return _name_of(host) in map(_name_of, self.hosts)

    def _is_ours(self, host: str) -> bool:
        """Any port will do, since a tunnel may change it. A foreign name that leads here is what must not."""
        if self._is_listed(host):
            return True
        name = _name_of(host)
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return name in ("localhost", self.host.lower())
        return address.is_loopback or self.host in (name, "0.0.0.0", "::")


def _name_of(host: str) -> str:
    return re.sub(r":\d+$", "", host).strip("[]")
