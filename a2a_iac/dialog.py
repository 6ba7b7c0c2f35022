"""How a run talks to a person. By default there is none, so whatever needs an answer is refused."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from a2a_iac.findings import Refusal, error

if TYPE_CHECKING:
    from a2a_iac.report.document import Plan


class Dialog:
    def review(self, plan: "Plan", *, asking: bool) -> None:
        """Show a plan that is about to be applied. `asking`: a question about it may follow."""

    def confirm(self, question: str, word: str, otherwise: str) -> bool:
        """Whether a person answers with this word. `otherwise` says how to go on without one."""
        raise Refusal(
            error("confirm", f"{question} There is no terminal to ask, so nothing was changed.", otherwise)
        )

    def say(self, text: str) -> None:
        """Tell of a step on the way."""

    @contextmanager
    def progress(self, label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
        """Around a long step. Gives a function to call as each of about `total` parts ends."""
        yield lambda: None


def require_consent(dialog: Dialog, question: str, word: str, otherwise: str) -> None:
    """Nothing but True is a yes, so that a dialog which gives no answer deletes nothing."""
    if dialog.confirm(question, word, otherwise) is not True:
        raise Refusal(error("confirm", "not confirmed, so nothing was changed.", ""))
