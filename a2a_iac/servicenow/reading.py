"""Read many queries at once, through every page, and notice what the account was not shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from heapq import nlargest
from math import ceil

from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.backoff import attempts, pause
from a2a_iac.servicenow.batch import send_together
from a2a_iac.servicenow.calls import Call, Record, Reply, flatten
from a2a_iac.servicenow.lanes import LANES
from a2a_iac.servicenow.queries import PAGE, Answer, Form, Query
from a2a_iac.servicenow.wire import Wire

_FEWEST_IN_A_BATCH = 12
_MOST_IN_A_BATCH = 60
_MOST_UNFILTERED = 50_000
_FIRST_BULKY_PAGE = 100
_CHARACTERS_IN_A_PAGE = 2_000_000
_NO_FILTER = "the instance refuses the filter for want of a query_range or query_match ACL"


@dataclass
class _Listing:
    query: Query
    term: str
    answer: Answer
    size: int
    """Of its next pages."""
    form: Form = Form.SORTED
    refusal: str = ""
    """What the instance said to the first form that it refused."""
    records: dict[str, Record] = field(default_factory=dict)
    received: int = 0
    totals: set[int] = field(default_factory=set)

    @property
    def kind(self) -> tuple[str, str, bool]:
        """Query ACLs are set for a column, and apart for exact matches and for all other operators."""
        return self.query.table, self.query.column, self.term.startswith(f"{self.query.column}IN")


def read(wire: Wire, queries: Sequence[Query], check: Callable[[], None]) -> list[Answer]:
    answers = [Answer() for _ in queries]
    listings = [
        _Listing(query, term, answer, min(PAGE, _FIRST_BULKY_PAGE) if query.bulky else PAGE)
        for query, answer in zip(queries, answers, strict=True)
        for term in query.terms()
    ]
    for listing in listings:
        listing.form = wire.forms.get(listing.kind) or Form.SORTED
    pages = [(listing, 0) for listing in listings]
    while pages:
        calls = [
            listing.query.page(listing.term, offset, listing.size, listing.form) for listing, offset in pages
        ]
        # Queries that have lost their filter can be one and the same.
        distinct = list(dict.fromkeys(calls))
        replies = dict(zip(distinct, get_all(wire, distinct, check), strict=True))
        pages = [
            (listing, later)
            for (listing, offset), call in zip(pages, calls, strict=True)
            for later in _next_offsets(wire, listing, offset, replies[call])
        ]
    for listing in listings:
        _conclude(listing)
    return answers


def _next_offsets(wire: Wire, listing: _Listing, offset: int, reply: Reply) -> Sequence[int]:
    """Even an admin may be refused sorting, STARTSWITH or any filter, so a 403 is tried in a plainer form."""
    if reply.status == 403 and offset == 0:
        listing.refusal = listing.refusal or reply.message
        known_closed = wire.forms.get(listing.kind, Form.SORTED) is None
        if listing.form < Form.UNFILTERED and not known_closed:
            listing.form = Form(listing.form + 1)
            return (0,)
        wire.forms[listing.kind] = None
    elif reply.state == "done" and listing.refusal:
        wire.forms[listing.kind] = listing.form
    return _take(listing, offset, reply)


def _take(listing: _Listing, offset: int, reply: Reply) -> Sequence[int]:
    """Keep one page, and give the offsets still to read."""
    answer = listing.answer
    if reply.state != "done" or not isinstance(reply.result, list):
        answer.no_table = reply.status == 400 and "invalid table" in reply.message.lower()
        answer.gap = reply.message or "the answer is not a list"
        return ()
    answer.form = max(answer.form, listing.form)
    if listing.form == Form.UNFILTERED and (reply.total or offset) > _MOST_UNFILTERED:
        answer.gap = f"{_NO_FILTER}, and the table is too large to read whole"
        return ()
    records: list[Record] = reply.result
    listing.received += len(records)
    listing.records.update((record["sys_id"], record) for record in records if record.get("sys_id"))
    if listing.query.newest and listing.form == Form.SORTED:
        listing.totals.add(min(listing.query.newest, reply.total or len(records)))
        return ()
    size = listing.size
    if listing.query.bulky and offset == 0 and records:
        characters = sum(len(value) for record in records for value in record.values())
        listing.size = max(1, min(PAGE, _CHARACTERS_IN_A_PAGE * len(records) // (characters or 1)))
    if reply.total is None:
        return (offset + size,) if len(records) == size else ()
    listing.totals.add(reply.total)
    # The limit applies before row ACLs, so a short page is not the end: only the count is.
    return range(size, reply.total, listing.size) if offset == 0 else ()


def _conclude(listing: _Listing) -> None:
    answer, query, records = listing.answer, listing.query, list(listing.records.values())
    kept = query.keeps(records)
    if query.newest and listing.form != Form.SORTED:
        kept = nlargest(query.newest, kept, key=lambda record: record.get("sys_created_on", ""))
    known = {record["sys_id"] for record in answer.records}
    answer.records += [record for record in kept if record["sys_id"] not in known]
    hidden = max(listing.totals, default=listing.received) - len(records)
    if answer.gap:
        return
    if len(listing.totals) > 1:
        answer.gap = "it changed while it was being read"
    elif any(query.column not in record for record in records):
        answer.gap = f"its column {query.column} is missing, or hidden from this account"
    elif hidden > 0 and listing.form == Form.UNFILTERED:
        answer.gap = f"{_NO_FILTER}, and hides {hidden} of the table's rows from this account"
        answer.unsure = True
    elif hidden > 0:
        answer.gap = f"{hidden} matching {'row is' if hidden == 1 else 'rows are'} hidden from this account"


def _failure(wire: Wire, call: Call, reply: Reply, *, alone: bool) -> Refusal:
    """`alone`: the instance has answered other reads, so the fault is this table's."""
    table = call.url.partition("?")[0].rpartition("/")[2]
    what = f"{table} on {wire.url}" if alone else wire.url
    hint = "Check the instance's address and state, then run again; `a2a-iac doctor` tells more."
    return Refusal(error("instance", f"cannot read {what} ({reply.message}).", hint))


def get_all(wire: Wire, calls: Sequence[Call], check: Callable[[], None]) -> list[Reply]:
    """Send reads until each is answered or refused."""
    replies = [Reply("unsent")] * len(calls)
    waiting = list(range(len(calls)))
    failures = 0
    while waiting:
        check()
        batching = wire.batching
        # An answer too large for a batch only comes when it is asked for alone.
        alone = not batching or (failures > 1 and any(replies[n].state == "unknown" for n in waiting))
        groups = [[n] for n in waiting] if alone else _batches(waiting, calls, wire.lanes.free())
        sent = wire.lanes.each(partial(_get, wire), [[calls[n] for n in group] for group in groups])
        for group, results in zip(groups, sent, strict=True):
            for n, reply in zip(group, results, strict=True):
                replies[n] = reply
        left = [n for n in waiting if replies[n].state in ("unsent", "unknown")]
        if left and batching == wire.batching:
            failures = failures + 1 if len(left) == len(waiting) else 0
            if failures >= attempts(replies[left[0]]):
                needed = [n for n in left if not calls[n].optional]
                if not needed:
                    break
                alone = len(left) < len(calls) or len(calls) == 1
                raise _failure(wire, calls[needed[0]], replies[needed[0]], alone=alone)
            pause(max(failures - 1, 0), max(replies[n].retry_after for n in left), check)
        waiting = left
    return replies


def _get(wire: Wire, calls: Sequence[Call]) -> list[Reply]:
    """Each list is made compact as it arrives, and not once the whole round has."""
    replies = send_together(wire, calls)
    for records in (reply.result for reply in replies if isinstance(reply.result, list)):
        records[:] = [flatten(record) for record in records if isinstance(record, dict)]
    return replies


def _batches(numbers: list[int], calls: Sequence[Call], free_lanes: int) -> list[list[int]]:
    wanted = min(free_lanes, LANES - 1, ceil(len(numbers) / _FEWEST_IN_A_BATCH))
    count = max(wanted, ceil(len(numbers) / _MOST_IN_A_BATCH), sum(calls[n].bulky for n in numbers))
    numbers = sorted(numbers, key=lambda n: not calls[n].bulky)
    return [numbers[n::count] for n in range(count)]
