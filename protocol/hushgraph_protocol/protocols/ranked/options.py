"""`ranked`'s options. In a study's terms each has a value, so a device tunes nothing by itself."""

from typing import Literal

from pydantic import ByteSize, Field

from hushgraph_protocol import limits
from hushgraph_protocol.protocol import Options

MOST_TEAMS = 16
MOST_WIDTH = 64
# A user in the top ranks adds up to this many weights of 2^20 each, in 32 bits.
MOST_TOP_RANKS = 2048
SKETCH_OPTIONS = ("width", "hub_width", "widen_every", "least_friends")


class RankedOptions(Options):
    """An option that is left out is chosen from the roster's size and ε, in `tuning.py`."""

    teams: int | None = Field(
        default=None,
        ge=1,
        le=MOST_TEAMS,
        description="For ranked: how many teams to split the users into. With more than two, "
        "downloads are smaller and errors larger.",
    )
    max_download: ByteSize | None = Field(
        default=None,
        ge=1,
        description="The most that one download may take: the terms, the roster or a round. It is "
        "2MB unless you give another. With more, ranked's error on a large roster is smaller.",
    )
    rows: Literal["full", "sketch", "mixed"] | None = Field(
        default=None,
        description="For ranked: whether a user sends a bit for each pair (full), hashes its "
        "friends into fewer bits (sketch), or hashes them only if that halves the bits (mixed).",
    )
    width: int | None = Field(
        default=None,
        ge=2,
        le=MOST_WIDTH,
        description="For ranked: how many bits a sketch has for each friend.",
    )
    hub_width: int | None = Field(
        default=None,
        ge=2,
        le=MOST_WIDTH,
        description="The width that rows grow to with the degree, since hubs' rows are read most.",
    )
    widen_every: int | None = Field(
        default=None,
        ge=1,
        le=limits.MAX_USERS,
        description="Between those two widths, how many more friends earn one more cell for each.",
    )
    least_friends: int | None = Field(
        default=None,
        ge=1,
        le=limits.MAX_USERS,
        description="Every sketched row has room for at least this many friends.",
    )
    degree_step: int | None = Field(
        default=None,
        ge=1,
        le=limits.MAX_USERS,
        description="Small noisy degrees are published to the nearest multiple of this.",
    )
    top_ranks: int | None = Field(
        default=None,
        ge=0,
        le=MOST_TOP_RANKS,
        description="A user with fewer than this many above it works out its largest pull.",
    )

    @property
    def unsettled(self) -> list[str]:
        """The options that a study would need, and that have no value."""
        unused = {"max_download", *(SKETCH_OPTIONS if self.rows == "full" else ())}
        return [name for name, value in self if value is None and name not in unused]
