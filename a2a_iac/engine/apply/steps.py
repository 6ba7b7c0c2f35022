"""One write that apply is about to send."""

from dataclasses import dataclass, field
from enum import IntEnum

from a2a_iac.engine.rows import Row
from a2a_iac.engine.state import Verb
from a2a_iac.engine.tables import Gate, Switch
from a2a_iac.servicenow.calls import Record


class Phase(IntEnum):
    CLOSE = 1
    BUILD = 2
    SECURE = 3
    OPEN = 4
    PRUNE = 5


@dataclass(frozen=True, slots=True)
class Step:
    phase: Phase
    action: Verb
    table: str
    id: str
    values: Record = field(default_factory=dict)
    row: Row | None = None
    secret: bool = False
    """It sends the row's secret, and nothing else."""
    tentative: Record = field(default_factory=dict)
    """Further values, which the platform may decline."""
    opens: Gate | None = None

    @property
    def switches_on(self) -> bool:
        return isinstance(self.opens, Switch)

    @property
    def is_last(self) -> bool:
        """It waits until all else is done."""
        return self.row is not None and self.row.later.last
