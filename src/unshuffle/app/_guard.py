"""What every request must pass, and the headers of every answer."""

from dataclasses import dataclass
from hmac import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_REFUSAL = "Open the link that 'unshuffle app' printed. It is a new one after each start.\n"
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """Only requests for `host`, under the secret path `root`, from the app's own pages."""

    app: ASGIApp
    host: str
    root: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        is_allowed = scope["type"] == "lifespan" or self._allows(scope)
        answer = self.app if is_allowed else PlainTextResponse(_REFUSAL, 403)
        await answer(scope, receive, send_with_headers)

    def _allows(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        first = "/".join(scope["path"].split("/")[:2])
        has_secret = compare_digest(first.encode(errors="replace"), self.root.encode())
        own_origin = f"http://{self.host}"
        # The link itself may be followed from anywhere, such as a file or an editor.
        follows_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        is_own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        return (
            has_secret
            and headers.get("host") == self.host
            and headers.get("origin", own_origin) == own_origin
            and (is_own or follows_link)
        )
