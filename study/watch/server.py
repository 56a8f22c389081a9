"""Serving the page on loopback."""

import math
import sys
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qs, urlsplit

from pydantic_core import to_json

from enose.core.errors import InputError
from enose.study.watch.view import status_of, view_of

LOOPBACK = "127.0.0.1"
_FILES = {
    "/": ("watch/watch.html", "text/html"),
    "/watch.js": ("watch/watch.js", "text/javascript"),
    "/watch.css": ("watch/watch.css", "text/css"),
    "/page.css": ("report/templates/page.css", "text/css"),
}


class WatchServer(ThreadingTCPServer):
    """`HTTPServer` would look up this computer's name first, which is slow on one with no network."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it lets a second server take a port that is in use

    def __init__(self, journal: Path, port: int = 0) -> None:
        """Port 0 takes any that is free."""
        if journal.exists():
            status_of(journal)  # so that what is no journal is refused at once
        self.journal = journal
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise InputError(f"Port {port} cannot be used ({error.strerror}). Leave out --port.") from error

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.server_address[1]}/"


class _Handler(BaseHTTPRequestHandler):
    server: WatchServer

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        # A web site whose name has been pointed at this computer must not read the campaign.
        if self.headers.get("Host", "").partition(":")[0] not in (LOOPBACK, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN, f"Open {self.server.url}")
        elif address.path in _FILES:
            name, media_type = _FILES[address.path]
            self._reply(files("enose.study").joinpath(name).read_bytes(), media_type)
        elif address.path != "/view":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not (span := parse_qs(address.query).get("span_s", ["0"])[0]).isdecimal() or len(span) > 9:
            self.send_error(HTTPStatus.BAD_REQUEST, "span_s is a whole number of seconds, or 0 for all")
        else:
            try:
                view = view_of(self.server.journal, int(span) or math.inf)
            except InputError as error:
                view = {"headline": str(error), "tone": "caution"}
            self._reply(to_json(view, inf_nan_mode="null"), "application/json")

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """A line a second would bury the address."""

    def _reply(self, body: bytes, media_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", "default-src 'self'; img-src data:")
        self.end_headers()
        self.wfile.write(body)
