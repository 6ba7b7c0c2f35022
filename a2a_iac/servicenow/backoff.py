"""How long to wait before trying again."""

import logging
import time
from collections.abc import Callable

from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.calls import Reply

ATTEMPTS = 5
FIRST_WAIT = 0.05
LONGEST_WAIT = 120

log = logging.getLogger(__name__)


def attempts(last: Reply) -> int:
    """A full queue answers 429 with no time to wait, and may take a minute to drain."""
    return ATTEMPTS + 3 if last.status == 429 and not last.retry_after else ATTEMPTS


def pause(attempt: int, retry_after: int = 0, check: Callable[[], None] = lambda: None) -> None:
    """Wait out a failure. `check` runs every second, and raises to end the wait."""
    if retry_after > LONGEST_WAIT:
        message = f"the instance's rate limit asks for a wait of {retry_after} seconds (HTTP 429)."
        raise Refusal(error("rate-limit", message, "Run again after that, or raise the account's limit."))
    if retry_after > 5:
        log.warning("Rate limited: waiting %s seconds.", retry_after)
    end = time.monotonic() + (retry_after or FIRST_WAIT * 3**attempt)
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, 1))
        check()
