"""The update set in which the instance captures this account's writes."""

import re

from a2a_iac.findings import Finding, warning
from a2a_iac.servicenow.client import PREFERENCES, Client
from a2a_iac.servicenow.queries import Query

_CHOICES = ("sys_update_set", "updateSetForScopeglobal")
"""The preferences that hold an account's current set."""
_DEFAULT = re.compile(r"Default( \d+)?")


def capture_findings(client: Client) -> list[Finding]:
    """A default set stays where it is. A named one is moved on, to records that have the same ids."""
    [preferences] = client.read([Query(PREFERENCES, "name", _CHOICES, ("user", "value"), optional=True)])
    user = client.user().get("user_sys_id") if preferences.records else None
    chosen = {each.get("value", "") for each in preferences.records if user and each.get("user") == user}
    fields = ("name", "state", "application")
    [sets] = client.read([Query("sys_update_set", "sys_id", tuple(chosen - {""}), fields, optional=True)])
    names = [
        each.get("name", "")
        for each in sets.records
        if each.get("state") == "in progress" and each.get("application", "global") == "global"
    ]
    return [
        warning(
            "update-set",
            f'this account\'s writes are captured in the update set "{name}". Moved to another instance, '
            "that would overwrite the stack's records there with this one's URLs.",
            "Make Default the account's current update set, or deploy as an account of its own.",
        )
        for name in names
        if not _DEFAULT.fullmatch(name)
    ]
