"""The roster: every user's name, in the order that gives the users their numbers."""

import hashlib
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import overload

from hushgraph_protocol import limits
from hushgraph_protocol.errors import InvalidStudy, MalformedMessage
from hushgraph_protocol.wire.groups import Grouping
from hushgraph_protocol.wire.names import check_names
from hushgraph_protocol.wire.terms import Terms

# Finding a friend unpacks one block, so no choice of names may make a block slow to unpack.
_CHARACTERS_IN_A_BLOCK = 8192
_BYTES_AT_A_TIME = 1 << 16
_LONGEST_NAME_BYTES = 4 * limits.MAX_NAME_LENGTH


class PackedNames(Sequence[str]):
    """Names in compressed blocks, which take an eighth of the memory that a list would."""

    def __init__(self, names: Iterable[str]) -> None:
        self._blocks: list[bytes] = []
        self._firsts: list[int] = []
        self._count = 0
        for block in _in_blocks(names):
            self._blocks.append(zlib.compress("\n".join(block).encode(), 1))
            self._firsts.append(self._count)
            self._count += len(block)

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: int | slice) -> str | list[str]:
        chosen = range(self._count)[place]
        if isinstance(chosen, int):
            block = bisect_right(self._firsts, chosen) - 1
            return _names_in(self._blocks[block])[chosen - self._firsts[block]]
        return [self[at] for at in chosen]

    def __iter__(self) -> Iterator[str]:
        for block in self.blocks():
            yield from block.split("\n")

    def blocks(self) -> Iterator[str]:
        """The roster's text, a block of whole lines at a time."""
        return (zlib.decompress(block).decode() for block in self._blocks)


def _in_blocks(names: Iterable[str]) -> Iterator[list[str]]:
    block, size = [], 0
    for name in names:
        block.append(name)
        if (size := size + len(name) + 1) >= _CHARACTERS_IN_A_BLOCK:
            yield block
            block, size = [], 0
    if block:
        yield block


@lru_cache(maxsize=16)
def _names_in(block: bytes) -> list[str]:
    return zlib.decompress(block).decode().split("\n")


def check_roster(names: Sequence[str]) -> None:
    """Raise `InvalidStudy` unless devices would accept these names."""
    if not limits.MIN_USERS <= len(names) <= limits.MAX_USERS:
        raise InvalidStudy(
            f"the roster has {len(names):,} names, and a study takes "
            f"{limits.MIN_USERS} to {limits.MAX_USERS:,}"
        )
    check_names(names)


def check_groups(groups: Grouping) -> None:
    """Raise `InvalidStudy` unless devices would accept the names of these groups."""
    check_names(groups.names, "group", "among the groups")


def roster_digest(names: Sequence[str]) -> str:
    return hashlib.sha256(_text(names)).hexdigest()


def encode_roster(names: Sequence[str]) -> tuple[bytes, str]:
    """The roster as it travels, and the digest of its text."""
    check_roster(names)
    return pack_roster(names), roster_digest(names)


def pack_roster(names: Sequence[str]) -> bytes:
    return zlib.compress(_text(names))


def roster_limit(terms: Terms) -> int:
    """The most bytes that a roster of so many names can take as it travels."""
    longest = terms.parameters.users * (_LONGEST_NAME_BYTES + 1)
    return min(_most_when_packed(longest), limits.MAX_ROSTER_BYTES)


def _most_when_packed(size: int) -> int:
    """zlib adds a few bytes to text that it cannot shorten, and never this many."""
    return size + size // 100 + 100


def _text(names: Sequence[str]) -> bytes:
    text = "\n".join(names).encode()
    if len(text) > limits.MAX_ROSTER_BYTES:
        raise InvalidStudy(f"the roster's names take over {limits.MAX_ROSTER_BYTES:,} bytes")
    return text


def unpack_roster(data: bytes, terms: Terms) -> PackedNames:
    """Devices run this: the names, if they are those that the terms promise, and acceptable."""
    with _as_malformed():
        names = PackedNames(_promised_names(data, terms))
        check_roster(names)
    return names


def decode_roster(data: bytes, terms: Terms) -> list[str]:
    """The analyst's side runs this: the names that the terms promise, acceptable or not."""
    with _as_malformed():
        return list(_promised_names(data, terms))


@contextmanager
def _as_malformed() -> Iterator[None]:
    try:
        yield
    except (ValueError, zlib.error) as error:
        raise MalformedMessage(f"the roster is invalid: {error}") from None


def _promised_names(data: bytes, terms: Terms) -> Iterator[str]:
    """The whole text is never in memory, so the digest is checked only after the last name."""
    digest, users, count, unfinished = hashlib.sha256(), terms.parameters.users, 1, b""
    for piece in _pieces(data):
        digest.update(piece)
        *lines, unfinished = (unfinished + piece).split(b"\n")
        count += len(lines)
        if len(unfinished) > _LONGEST_NAME_BYTES:
            raise ValueError(f"name {count} has over {limits.MAX_NAME_LENGTH} characters")
        if count > users:
            raise ValueError(f"it has more than {users:,} names")
        yield from map(bytes.decode, lines)
    if digest.hexdigest() != terms.roster_digest:
        raise ValueError("it does not match the study's digest")
    if count < users:
        raise ValueError(f"it does not have {users:,} names")
    yield unfinished.decode()


def _pieces(data: bytes) -> Iterator[bytes]:
    unpacker, size = zlib.decompressobj(), 0
    for at in range(0, len(data), _BYTES_AT_A_TIME):
        packed = data[at : at + _BYTES_AT_A_TIME]
        while piece := unpacker.decompress(packed, _BYTES_AT_A_TIME):
            if (size := size + len(piece)) > limits.MAX_ROSTER_BYTES:
                raise ValueError(f"its names take over {limits.MAX_ROSTER_BYTES:,} bytes")
            yield piece
            packed = unpacker.unconsumed_tail
        if unpacker.eof:
            break
    if len(data) > _most_when_packed(size):
        raise ValueError("it is longer than its names")
