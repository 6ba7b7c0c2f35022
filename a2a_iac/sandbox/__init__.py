"""An embedded stand-in for a ServiceNow instance: a real HTTP server on loopback, stored in SQLite."""

from .behaviour import Behaviour
from .embedded import Sandbox
from .faults import Fault
from .traffic import LoggedRequest, Write
from .wire import Call, Refusal

__all__ = ["Behaviour", "Call", "Fault", "LoggedRequest", "Refusal", "Sandbox", "Write"]
