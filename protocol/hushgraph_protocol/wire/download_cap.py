"""The *cap*: the most that any one of a user's downloads may take, with its headers.

It covers the terms, the roster and each round. A protocol with an option of this name fits its
broadcast into the cap. Anything else that is too large is refused before the study exists.
"""

from collections.abc import Mapping

from pydantic import ByteSize, TypeAdapter, ValidationError

from hushgraph_protocol.errors import InvalidStudy
from hushgraph_protocol.wire.message import explain
from hushgraph_protocol.wire.parameters import OptionValue

OPTION = "max_download"
USUAL_CAP = 2_000_000
"""What any phone can afford, unless the analyst allows more."""
HTTP_ALLOWANCE = 1024
"""The part of a cap that is set aside for the headers of a study's responses."""


def cap_in(options: Mapping[str, OptionValue]) -> int:
    if (given := options.get(OPTION)) is None:
        return USUAL_CAP
    try:
        return int(TypeAdapter(ByteSize).validate_python(given))
    except ValidationError as error:
        raise InvalidStudy(f"{OPTION}: {explain(error)}") from None


def check_fits(what: str, size: int, cap: int, otherwise: str) -> None:
    if (needed := size + HTTP_ALLOWANCE) > cap:
        raise InvalidStudy(
            f"{what} can take {needed:,} bytes to download, and the cap is {cap:,}: "
            f"give --max-download {-(-needed // 1000)}kB or more, or {otherwise}"
        )
