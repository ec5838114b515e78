"""Where one user stands in a study: the collector's word, checked against the ledger.

What is due next follows from those two alone, and never from a friend list. So a restart is always
right, and no request or refusal can show anything private.
"""

from hushgraph_client.cache import Cache, ValidTerms
from hushgraph_client.errors import AlreadyAnswered, LedgerError, Refused, TooLate
from hushgraph_client.exchange import overview_limit, parse
from hushgraph_client.ledger import Ledger, key_of
from hushgraph_client.life import Event
from hushgraph_client.store import StoredReport
from hushgraph_protocol.wire.invite import Invite
from hushgraph_protocol.wire.replies import Overview, Status


def has_ended(status: Status) -> bool:
    return status.state in ("finished", "failed")


class Standing:
    def __init__(self, invite: Invite, ledger: Ledger) -> None:
        self.invite, self.ledger = invite, ledger
        self.status: Status | None = None
        self.consented = False
        self.sent = 0
        """The last round whose report the collector says that it has."""
        self._valid: ValidTerms | None = None

    @property
    def reports(self) -> list[StoredReport]:
        """The reports that this device has made with this invite, by round."""
        if self._valid:
            return self.ledger.reports(self._key) if self.consented else []
        entry = self.ledger.entry(self.invite)
        return self.ledger.reports(entry.study) if entry else []

    @property
    def _terms(self) -> ValidTerms:
        assert self._valid
        return self._valid

    @property
    def _key(self) -> str:
        return key_of(self.invite, self._terms.text)

    def _take_overview(self, body: bytes, cache: Cache) -> ValidTerms:
        """Make the checks that need no roster, and so can come before its download."""
        overview, invite = parse(Overview, body), self.invite
        if not invite.covers(overview.terms):
            raise Refused("The collector offers other terms than the ones in the invite.")
        if len(body) > overview_limit(overview.terms):
            raise Refused("The collector's reply is far longer than the terms that it holds.")
        valid = cache.terms(overview.terms)
        if valid.terms.id != invite.study or invite.user >= valid.terms.parameters.users:
            raise Refused("The collector describes another study than the one in the invite.")
        self._valid = valid
        self._take_status(status := overview.status)
        self.consented = self.ledger.has_joined(invite, valid.text)
        made = len(self.reports)
        self.sent = min(overview.answered, made)
        if has_ended(status):
            self._refund_if_unused()
        elif overview.answered > made:
            raise AlreadyAnswered(
                "This invite has already answered, from another device or ledger. Nothing was "
                "sent from here, since a second answer would reveal more. Carry on where you began."
            )
        elif not made and (status.state, status.round) != ("open", 1):
            raise TooLate("It is too late to take part: round 1 has closed.")
        elif not self.consented:
            self.ledger.check_cap(valid.protocol.cost)
        return valid

    def _take_status(self, status: Status) -> None:
        if status.round > (rounds := len(self._terms.protocol.rounds)):
            raise Refused(f"The collector asks for round {status.round} of a study with {rounds}.")
        self.status = status

    def _what_is_due(self) -> Event:
        assert self.status
        number = self.sent + 1
        if has_ended(self.status):
            return Event.STUDY_ENDED
        if not self.consented:
            return Event.CONSENT_NEEDED
        if self.status.round < number:
            return Event.NOTHING_DUE
        stored = self._stored(number)
        if not stored and (self.status.state, self.status.round) != ("open", number):
            raise TooLate(f"It is too late to take part: round {number} has closed.")
        if number > 1:
            return Event.BROADCAST_NEEDED
        return Event.REPORT_STORED if stored else Event.INPUT_READY

    def _stored(self, number: int) -> StoredReport | None:
        reports = self.reports
        return reports[number - 1] if len(reports) >= number else None

    def _store(self, report: StoredReport) -> StoredReport:
        """Returns the one that may be sent: another process may have answered first."""
        with self.ledger.transaction():
            # Before a first report, another process can be refunded and agree to other terms.
            if report.round == 1 and not self.ledger.has_joined(self.invite, self._terms.text):
                raise LedgerError(
                    f"The ledger no longer holds your consent to study {self.invite.study}."
                )
            return self.ledger.keep(self._key, report)

    def _refund_if_unused(self) -> bool:
        """Whether the user now owes nothing for this invite.

        A collector may lie to bring this about, and gains nothing: only the ledger's own record
        that no report was ever made counts, and none can be made without a new charge.
        """
        is_free = self.ledger.withdraw(self.invite)
        self.consented &= not is_free
        return is_free
