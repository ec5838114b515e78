"""Carrying many clients' requests at once, each over one of a few shared connections.

Requests leave in the order given, and their replies come back in that order, each with the seconds
that it took.
"""

import socket
import ssl
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from urllib.parse import urlsplit

import httptools

from hushgraph_client import connect
from hushgraph_client.connection import tls_context
from hushgraph_client.exchange import Reply, Request, Transport
from hushgraph_client.transport import over

ConnectionPool = Callable[[Iterable[Request]], Iterator[tuple[Reply, float]]]

# The collector acknowledges a report only after a commit, which the reports in flight share.
_HTTPX_CONNECTIONS = 8
_SOCKET_CONNECTIONS = 64
# The collector closes a connection that has been idle for about twice as long.
_IDLE_SECONDS = 35
_READ_BYTES = 1 << 18


@contextmanager
def httpx_pool(url: str, ca_file: str | None) -> Iterator[ConnectionPool]:
    """For anyone's collector: the transport of a device, with all its checks, in threads."""
    with connect(url, ca_file) as http:
        yield threaded(over(http))


def threaded(transport: Transport, connections: int = _HTTPX_CONNECTIONS) -> ConnectionPool:
    def timed(request: Request) -> tuple[Reply, float]:
        started = time.perf_counter()
        return transport(request), time.perf_counter() - started

    def carry(requests: Iterable[Request]) -> Iterator[tuple[Reply, float]]:
        in_flight: deque[Future[tuple[Reply, float]]] = deque()
        with ThreadPoolExecutor(connections) as threads:
            for request in requests:
                in_flight.append(threads.submit(timed, request))
                if len(in_flight) == connections:
                    yield in_flight.popleft().result()
            while in_flight:
                yield in_flight.popleft().result()

    return carry


@contextmanager
def socket_pool(url: str, ca_file: str | None) -> Iterator[ConnectionPool]:
    """For a collector that we started ourselves: the same bytes for far less CPU time.

    It knows no proxies, and puts no limit on a reply, so it is not for a stranger's collector.
    """
    tls = tls_context(url, ca_file) if url.startswith("https:") else None

    connections = [_Connection(url, tls) for _ in range(_SOCKET_CONNECTIONS)]

    def carry(requests: Iterable[Request]) -> Iterator[tuple[Reply, float]]:
        in_flight: deque[_Connection] = deque()
        for request, connection in zip(requests, cycle(connections)):
            # Replies that waited while a connection opens would seem slow, so read them first.
            while len(in_flight) >= (len(connections) if connection.is_open else 1):
                yield in_flight.popleft().reply()
            connection.send(request)
            in_flight.append(connection)
        for connection in in_flight:
            yield connection.reply()

    try:
        yield carry
    finally:
        for connection in connections:
            connection.close()


class _Connection:
    """One request at a time. httptools parses the reply, and calls the methods named `on_`."""

    def __init__(self, origin: str, tls: ssl.SSLContext | None) -> None:
        self._origin, self._address, self._tls = origin, urlsplit(origin), tls
        self._host = f"Host: {self._address.netloc}\r\n"
        self._socket: socket.socket | None = None
        self._trouble, self._sent_at = "", 0.0

    @property
    def is_open(self) -> bool:
        return bool(self._socket) and time.perf_counter() < self._sent_at + _IDLE_SECONDS

    def send(self, request: Request) -> None:
        head = f"{request.method} {request.url.removeprefix(self._origin)} HTTP/1.1\r\n{self._host}"
        for name, value in request.headers.items():
            head += f"{name}: {value}\r\n"
        if request.body is not None:
            head += f"Content-Length: {len(request.body)}\r\n"
        self._head = f"{head}\r\n".encode()
        try:
            if not (self._socket and self.is_open):
                self.close()
                self._socket = self._connect(request.timeout)
            self._sent_at = time.perf_counter()
            self._socket.sendall(self._head + (request.body or b""))
        except OSError as error:
            self._fail(error)

    def reply(self) -> tuple[Reply, float]:
        self._headers: dict[str, str] = {}
        self._body: list[bytes] = []
        self._complete, received = False, 0
        while self._socket and not self._complete:
            try:
                if not (data := self._socket.recv(_READ_BYTES)):
                    raise ConnectionError("the collector closed the connection")
                received += len(data)
                self._parser.feed_data(data)
            except (OSError, httptools.HttpParserError) as error:
                self._fail(error)
        seconds = time.perf_counter() - self._sent_at
        if not self._complete:
            return Reply.unreachable(self._trouble), seconds
        body = b"".join(self._body)
        heads = {"sent_overhead": len(self._head), "received_overhead": received - len(body)}
        return Reply(self._parser.get_status_code(), self._headers, body, None, **heads), seconds

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.decode().lower()] = value.decode("latin-1")

    def on_body(self, piece: bytes) -> None:
        self._body.append(piece)

    def on_message_complete(self) -> None:
        self._complete = True

    def _connect(self, timeout: float) -> socket.socket:
        self._parser = httptools.HttpResponseParser(self)
        host = self._address.hostname
        plain = socket.create_connection((host, self._address.port or 0), timeout)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self._tls.wrap_socket(plain, server_hostname=host) if self._tls else plain

    def _fail(self, error: Exception) -> None:
        self._trouble = str(error) or type(error).__name__
        self.close()
