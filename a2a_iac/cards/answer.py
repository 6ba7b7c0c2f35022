"""Read a task or a message: the task's state, and what the agent itself said."""

from dataclasses import dataclass
from typing import Any

from a2a_iac.cards.fields import object_at, objects_at, text_at


@dataclass(frozen=True, repr=False)  # An agent can echo a credential.
class Answer:
    state: str
    task_id: str
    texts: dict[str, str]
    """The agent's text by the place that holds it. Places with none are left out."""

    @property
    def unfinished(self) -> bool:
        return self.state in ("submitted", "working")

    @property
    def text(self) -> str:
        return "\n".join(dict.fromkeys(self.texts.values()))


def _text(holders: list[dict[str, Any]]) -> str:
    # A streamed answer is stored as one part a chunk, split anywhere, so parts join with nothing between.
    texts = (
        "".join(part["text"] for part in objects_at(holder, "parts") if isinstance(part.get("text"), str))
        for holder in holders
        if holder.get("role") not in ("user", "ROLE_USER")
    )
    return "\n".join(filter(None, texts)).strip()


def read_answer(result: dict[str, Any]) -> Answer:
    status = object_at(result, "status")
    places = {
        "the message": [result],
        "the status message": [object_at(status, "message")],
        "the artifacts": objects_at(result, "artifacts"),
        # The history holds the caller's own message too.
        "the history": [
            entry for entry in objects_at(result, "history") if entry.get("role") in ("agent", "ROLE_AGENT")
        ],
    }
    texts = {place: text for place, holders in places.items() if (text := _text(holders))}
    # 1.0 writes TASK_STATE_INPUT_REQUIRED for input-required.
    state = text_at(status, "state").removeprefix("TASK_STATE_").lower().replace("_", "-")
    if not state and "parts" in result:
        state = "completed"
    return Answer(state, text_at(result, "id"), texts)
