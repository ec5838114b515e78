"""Requests and replies as plain values. This module never sees a friend list, and does no I/O.

A transport carries out a `Request` and returns a `Reply`. It must stop reading at `Request.most`,
decompress nothing, follow no redirect, and add no cookie or other header that tells devices apart.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self, TypeVar

from pydantic import ValidationError

from hushgraph_client.errors import (
    AlreadyAnswered,
    ClientError,
    InvalidInvite,
    Refused,
    Rejected,
    SetAside,
    StudyGone,
    TooLate,
    Unavailable,
)
from hushgraph_client.meter import Tally
from hushgraph_protocol import limits
from hushgraph_protocol.wire import routes
from hushgraph_protocol.wire.invite import Invite
from hushgraph_protocol.wire.message import Message, explain
from hushgraph_protocol.wire.replies import Problem
from hushgraph_protocol.wire.roster import roster_limit
from hushgraph_protocol.wire.terms import Terms

MAX_RETRY_AFTER_SECONDS = 300
MAX_JSON_BYTES = 1_000_000
MAX_PROBLEM_BYTES = 100_000
MAX_OVERVIEW_BYTES = limits.MAX_TERMS_BYTES + MAX_JSON_BYTES

M = TypeVar("M", bound=Message)

# What it means when a proxy in front of the collector answers with a page of its own.
_PROXY_PAGES = {
    413: "a proxy in front of the collector refuses a request of this size (413): whoever runs it "
    "must raise its body limit, which nginx calls client_max_body_size",
    429: "a proxy in front of the collector is limiting the rate of requests (429)",
    502: "a proxy answers, but the collector behind it is down or restarting (502)",
    503: "a proxy answers, but the collector behind it is down or overloaded (503)",
    504: "a proxy gave up waiting for the collector behind it (504)",
}
_TOO_LATE = (TooLate, "It is too late to take part: {said}.")
_NO_PART = (SetAside, "You have no part in this round: {said}.")
_FINAL_PROBLEMS: dict[str, tuple[type[Rejected], str]] = {
    "round-closed": _TOO_LATE,
    "missed-round": _TOO_LATE,
    "set-aside": _NO_PART,
    "site-left-out": _NO_PART,
    "study-gone": (StudyGone, "The organiser has deleted this study."),
    "report-conflict": (
        AlreadyAnswered,
        "This invite has already answered, from another device or ledger.",
    ),
    "unauthorized": (InvalidInvite, "The invite is not valid, so ask for a new one: {said}."),
}


@dataclass(slots=True)
class Request:
    method: str
    url: str
    headers: dict[str, str] = field(repr=False)
    body: bytes | None = None
    limit: int = MAX_JSON_BYTES
    """The longest reply that answers it."""
    timeout: float = limits.MAX_WAIT_SECONDS + 30
    """How many seconds of silence to put up with."""
    held: int = 0
    """How many bytes of the download have arrived before, if this request resumes one."""

    def most(self, status: int, headers: Mapping[str, str]) -> int:
        """How much of a reply's body to read. One byte past the limit shows that it is too long."""
        room = self.room(status)
        return (
            0 if _is_compressed(headers) or _number(headers, "content-length") > room else room + 1
        )

    def room(self, status: int) -> int:
        if status == 206:
            return self.limit - self.held
        return self.limit if status == 200 else MAX_PROBLEM_BYTES


@dataclass(slots=True)
class Reply:
    status: int
    """It is 0 if no reply came."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Their names are in lower case."""
    body: bytes = b""
    broken: str | None = None
    """Why the exchange broke off, if it did. `body` is then what had arrived."""
    sent_overhead: int = 0
    received_overhead: int = 0

    @classmethod
    def unreachable(cls, why: str) -> Self:
        return cls(0, broken=why)

    @property
    def retry_after(self) -> float:
        """How long the collector wants to be left alone, within reason."""
        return min(_number(self.headers, "retry-after"), MAX_RETRY_AFTER_SECONDS)


Transport = Callable[[Request], Reply]


class Requests:
    """All that one user can ask of a collector."""

    __slots__ = ("_authorization", "_study")

    def __init__(self, invite: Invite) -> None:
        self._study = invite.url.rstrip("/") + routes.STUDY.format(study=invite.study)
        self._authorization = f"Bearer {invite.token}"

    def overview(self, terms: str | None = None) -> Request:
        """`terms` is their text, if it has arrived before."""
        return self._get("", overview_limit(terms) if terms else MAX_OVERVIEW_BYTES)

    def roster(self, terms: Terms) -> Request:
        return self._get(routes.ROSTER, roster_limit(terms))

    def status(self, after: int, wait: float) -> Request:
        return self._get(f"{routes.STATUS}?after={after}&wait={_seconds(wait)}", MAX_JSON_BYTES)

    def broadcast(self, number: int, limit: int, wait: float = 0) -> Request:
        """With `wait`, the collector holds the request until the round opens, or answers 202."""
        query = f"?wait={_seconds(wait)}" if wait else ""
        return self._get(routes.ROUND.format(round=number) + query, limit)

    def whole_broadcast(self, number: int) -> Request:
        path = routes.ROUND.format(round=number) + "?whole=true"
        return self._get(path, limits.MAX_DOWNLOAD_BYTES)

    def report(self, number: int, body: bytes) -> Request:
        url = self._study + routes.ROUND.format(round=number)
        return Request("PUT", url, {"Authorization": self._authorization}, body)

    def _get(self, path: str, limit: int) -> Request:
        return Request(
            "GET", self._study + path, {"Authorization": self._authorization}, None, limit
        )


class Resumption:
    """The start of a download that broke off, so that the next request asks only for the rest."""

    __slots__ = ("_body", "_etag", "_path")

    def __init__(self) -> None:
        self._path, self._etag, self._body = "", "", b""

    def narrow(self, request: Request) -> None:
        if self._body and request.method == "GET" and self._path == _path_of(request):
            request.held = len(self._body)
            request.headers |= {"Range": f"bytes={request.held}-", "If-Range": self._etag}

    def complete(self, request: Request, reply: Reply) -> Reply:
        """The reply as it would have been in one piece."""
        etag = reply.headers.get("etag", "")
        rest = reply.headers.get("content-range", "").startswith(f"bytes {request.held}-")
        if reply.status == 206 and request.held and rest:
            _check_length(request, reply)
            reply, etag = Reply(200, {}, self._body + reply.body, reply.broken), self._etag
        if reply.status == 200 and (reply.broken or self._path == _path_of(request)):
            resumable = reply.broken and etag.isascii() and etag.isprintable() and etag[:1] == '"'
            self._body = reply.body[: request.limit] if resumable else b""
            self._path, self._etag = _path_of(request), etag
        return reply


def overview_limit(terms: str) -> int:
    return len(json.dumps(terms)) + MAX_JSON_BYTES


def accepted(request: Request, reply: Reply, *statuses: int) -> bytes:
    """The body of a reply with one of these statuses. Any other reply raises a `ClientError`."""
    if reply.broken is not None:
        raise Unavailable(reply.broken)
    if reply.status not in statuses:
        raise _failure(reply)
    _check_length(request, reply)
    return reply.body


def parse(model: type[M], body: bytes | str) -> M:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        raise Refused(f"The collector's reply is invalid: {_brief(explain(error))}.") from None


def tally_of(request: Request, reply: Reply) -> Tally:
    if not (reply.status or reply.sent_overhead):
        return Tally()  # No connection was made.
    sent = len(request.body or b"")
    return Tally(1, sent, reply.sent_overhead, len(reply.body), reply.received_overhead)


def describe_failure(status: int, body: bytes) -> str:
    """What an error reply means, whether the collector wrote it or a proxy in front of it."""
    if problem := _problem_in(body):
        return f"the collector answered {status} ({_brief(problem.detail)})"
    return _PROXY_PAGES.get(
        status, f"something other than a collector answered {status}, so check the address"
    )


def _failure(reply: Reply) -> ClientError:
    status = reply.status
    if 300 <= status < 400:
        return Refused(
            "The collector redirects elsewhere, and your token goes to no other address."
        )
    problem, said = _problem_in(reply.body), describe_failure(status, reply.body)
    code = problem.type.rpartition(":")[2] if problem else ""
    if status >= 500 or status in (408, 429) or code == "round-not-open":
        return Unavailable(said, reply.retry_after, code)
    error, message = _FINAL_PROBLEMS.get(code, (Rejected, "The request was turned down: {said}."))
    return error(message.format(said=said))


def _problem_in(body: bytes) -> Problem | None:
    try:
        return Problem.model_validate_json(body)
    except ValidationError:
        return None


def _check_length(request: Request, reply: Reply) -> None:
    if _is_compressed(reply.headers):
        raise Refused("The collector sent a compressed reply, which this device never asks for.")
    room = request.room(reply.status)
    if max(len(reply.body), _number(reply.headers, "content-length")) > room:
        raise Refused(f"The collector's reply is longer than the {room:,} bytes allowed.")


def _is_compressed(headers: Mapping[str, str]) -> bool:
    return headers.get("content-encoding", "identity") != "identity"


def _number(headers: Mapping[str, str], name: str) -> int:
    text = headers.get(name, "")
    return int(text[:30]) if text.isdecimal() else 0


def _seconds(wait: float) -> int:
    return int(min(wait, limits.MAX_WAIT_SECONDS))


def _path_of(request: Request) -> str:
    return request.url.partition("?")[0]


def _brief(text: str) -> str:
    return " ".join(text[: limits.MAX_TEXT_LENGTH].split())
