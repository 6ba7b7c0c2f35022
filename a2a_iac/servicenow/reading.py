"""Read many queries at once, through every page, and notice what the account was not shown."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from math import ceil

from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.backoff import attempts, pause
from a2a_iac.servicenow.batch import send_together
from a2a_iac.servicenow.calls import Call, Record, Reply, flatten
from a2a_iac.servicenow.queries import PAGE, Answer, Query
from a2a_iac.servicenow.wire import LANES, Wire

_FEWEST_IN_A_BATCH = 12
_MOST_IN_A_BATCH = 60


@dataclass
class _Listing:
    query: Query
    term: str
    answer: Answer
    records: dict[str, Record] = field(default_factory=dict)
    received: int = 0
    totals: set[int] = field(default_factory=set)


def read(wire: Wire, queries: Sequence[Query], check: Callable[[], None]) -> list[Answer]:
    answers = [Answer() for _ in queries]
    listings = [
        _Listing(query, term, answer)
        for query, answer in zip(queries, answers, strict=True)
        for term in query.terms()
    ]
    pages = [(listing, 0) for listing in listings]
    while pages:
        replies = get_all(
            wire, [listing.query.page(listing.term, offset) for listing, offset in pages], check
        )
        pages = [
            (listing, later)
            for (listing, offset), reply in zip(pages, replies, strict=True)
            for later in _take(listing, offset, reply)
        ]
    for listing in listings:
        _conclude(listing)
    return answers


def _take(listing: _Listing, offset: int, reply: Reply) -> Sequence[int]:
    """Keep one page, and give the offsets still to read."""
    if reply.state == "refused" or not isinstance(reply.result, list):
        listing.answer.no_table = reply.status == 400 and "invalid table" in reply.message.lower()
        listing.answer.gap = reply.message or "the answer is not a list"
        return ()
    records = [flatten(record) for record in reply.result if isinstance(record, dict)]
    listing.received += len(records)
    listing.records.update((record["sys_id"], record) for record in records if record.get("sys_id"))
    if listing.query.newest:
        listing.totals.add(min(listing.query.newest, reply.total or len(records)))
        return ()
    if reply.total is None:
        return (offset + PAGE,) if len(records) == PAGE else ()
    listing.totals.add(reply.total)
    # The limit applies before row ACLs, so a short page is not the end: only the count is.
    return range(PAGE, reply.total, PAGE) if offset == 0 else ()


def _conclude(listing: _Listing) -> None:
    answer, column, records = listing.answer, listing.query.column, list(listing.records.values())
    answer.records += listing.query.keeps(records)
    hidden = max(listing.totals, default=listing.received) - len(records)
    if answer.gap:
        return
    if len(listing.totals) > 1:
        answer.gap = "it changed while it was being read"
    elif hidden > 0:
        answer.gap = f"{hidden} matching {'row is' if hidden == 1 else 'rows are'} hidden from this account"
    elif any(column not in record for record in records):
        answer.gap = f"its column {column} is missing, or hidden from this account"


def get_all(wire: Wire, calls: Sequence[Call], check: Callable[[], None]) -> list[Reply]:
    """Send reads until each is answered or refused."""
    replies = [Reply("unsent")] * len(calls)
    waiting = list(range(len(calls)))
    failures = 0
    with ThreadPoolExecutor(LANES) as pool:
        while waiting:
            check()
            batching = wire.batching
            # An answer too large for a batch only comes when it is asked for alone.
            alone = not batching or (failures > 1 and any(replies[n].state == "unknown" for n in waiting))
            count = max(
                min(LANES - 1, ceil(len(waiting) / _FEWEST_IN_A_BATCH)), ceil(len(waiting) / _MOST_IN_A_BATCH)
            )
            groups = [[n] for n in waiting] if alone else [waiting[n::count] for n in range(count)]
            sent = pool.map(partial(send_together, wire), ([calls[n] for n in group] for group in groups))
            for group, results in zip(groups, sent, strict=True):
                for n, reply in zip(group, results, strict=True):
                    replies[n] = reply
            left = [n for n in waiting if replies[n].state in ("unsent", "unknown")]
            if left and batching == wire.batching:
                failures = failures + 1 if len(left) == len(waiting) else 0
                if failures >= attempts(replies[left[0]]):
                    hint = (
                        "Check the instance's address and state, then run again; `a2a-iac doctor` tells more."
                    )
                    raise Refusal(
                        error("instance", f"cannot read {wire.url} ({replies[left[0]].message}).", hint)
                    )
                pause(max(failures - 1, 0), max(replies[n].retry_after for n in left), check)
            waiting = left
    return replies
