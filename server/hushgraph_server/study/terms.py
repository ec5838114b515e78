"""From what an analyst asks for to each site's terms, and from stored terms back to a protocol.

The analyst's own program settles the terms, so that invites hold a digest that no collector chose.
The collector does so only for a request that brings none.
"""

import json
import secrets
from collections.abc import Sequence

from hushgraph_protocol import Grouping, InvalidStudy, Protocol, build, limits
from hushgraph_protocol.core.partition import Partition
from hushgraph_protocol.settling import settle_sites
from hushgraph_protocol.sites import Site
from hushgraph_protocol.wire.download_cap import cap_in, check_fits
from hushgraph_protocol.wire.invite import DIGEST_DIGITS
from hushgraph_protocol.wire.names import check_names
from hushgraph_protocol.wire.parameters import Parameters
from hushgraph_protocol.wire.roster import check_roster, pack_roster, roster_digest
from hushgraph_protocol.wire.terms import Terms, terms_digest
from hushgraph_server.admin_messages import NewSite, NewStudy

# No vowels and no look-alikes: an id spells no word, and survives being read aloud.
_ID_ALPHABET = "bcdfghjkmnpqrstvwxz23456789"
_ID_LENGTH = 12


def settle_study(
    wanted: NewStudy, sites: Partition | None = None, groups: Partition | None = None
) -> list[Site]:
    """Real people's lists can disagree, so the ties are directed unless the settings say not."""
    users = wanted.users or len(wanted.names or ())
    if sites:
        _check_sites(sites)
    elif wanted.names is not None:
        check_roster(wanted.names)
    if given := wanted.groups:
        groups = Partition(given.column, given.names, given.of_user)
    if groups:
        check_names(groups.names, "group", "among the groups")
    if any(each and len(each.of_user) != users for each in (sites, groups)):
        raise InvalidStudy("the sites or the groups are not those of this roster's users")
    seed = secrets.randbits(53) if wanted.hash_seed is None else wanted.hash_seed
    return settle_sites(wanted.settings, users, sites, seed, groups, usual_ties="directed")


def write_terms(wanted: NewStudy, sites: Sequence[Site]) -> list[NewSite]:
    """Each site's terms say nothing of any other site."""
    study = "".join(secrets.choice(_ID_ALPHABET) for _ in range(_ID_LENGTH))
    texts = wanted.model_dump(include={"title", "question", "contact", "consent"})
    written, cap = [], cap_in(wanted.settings.options)
    for site in sites:
        assert site.protocol
        names = wanted.names
        if names is not None and site.name:
            names = [names[member] for member in site.members.tolist()]
            try:
                check_roster(names)
            except InvalidStudy as error:
                raise InvalidStudy(f"at the site {site.name!r}, {error}") from None
        terms = Terms(
            id=study,
            site=site.name or None,
            parameters=site.protocol.public_parameters,
            roster_digest=None if names is None else roster_digest(names),
            **texts,
        )
        hidden = site.protocol.parameters.groups if site.protocol.hides_groups else None
        written.append(NewSite(terms=terms.encode(), names=names, hidden_groups=hidden))
        _check_downloads(written[-1], cap)
    return written


def _check_downloads(site: NewSite, cap: int) -> None:
    """Neither can shrink: a device needs every name that it might look up, and their groups."""
    if site.names:
        smaller = "divide the roster with --sites, or number its people with --users"
        check_fits("the roster's names", len(pack_roster(site.names)), cap, smaller)
    check_fits("the terms", len(json.dumps(site.terms)), cap, "use fewer groups or shorter texts")


def site_protocol(terms: Terms, hidden_groups: Grouping | None) -> Protocol:
    """The protocol as the collector runs it, which can know groups that devices do not."""
    if hidden_groups is None:
        return build(terms.parameters)
    return build(Parameters.model_validate(dict(terms.parameters) | {"groups": hidden_groups}))


def invite_digest(terms: str) -> str:
    return terms_digest(terms)[:DIGEST_DIGITS]


def study_digest(site_terms: Sequence[str]) -> str:
    """One digest that covers every site's terms. For a single site, it is that of the invites."""
    if len(site_terms) == 1:
        return invite_digest(site_terms[0])
    return invite_digest(" ".join(map(terms_digest, site_terms)))


def _check_sites(sites: Partition) -> None:
    if len(sites.names) > limits.MAX_SITES:
        raise InvalidStudy(
            f"{sites.column!r} has {len(sites.names):,} different values, and a study takes at "
            f"most {limits.MAX_SITES:,} sites"
        )
    check_names(sites.names, "site", "among the sites")
    sizes = zip(sites.names, sites.sizes, strict=True)
    if small := [name for name, size in sizes if size < limits.MIN_USERS]:
        others = f", as do {len(small) - 1:,} more" if len(small) > 1 else ""
        raise InvalidStudy(
            f"the site {small[0]!r} has fewer than the {limits.MIN_USERS} users that a site "
            f"needs{others}: check its spelling, or take its users off the roster"
        )
