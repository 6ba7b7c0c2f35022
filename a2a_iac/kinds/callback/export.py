"""No record says which callback an agent or a client uses, so an export has to choose."""

from typing import Any

from a2a_iac.findings import warning
from a2a_iac.kinds.callback.rows import find_all, is_verified
from a2a_iac.kinds.callback.spec import Callback
from a2a_iac.kit.export import Export


def callback_for(export: Export, user: str | None) -> dict[str, Any]:
    """The keys to add to the entry of this name, which needs a callback."""
    usable = [record for record in find_all(export.live) if not export.foreign(record)]
    usable.sort(key=lambda record: (not is_verified(record), export.owner(record) is None))
    if len(usable) != 1:
        cause = (
            f"the instance does not record which callback it uses, so {usable[0]['url']} is chosen"
            if usable
            else "no callback is registered for it"
        )
        message = f'"{user}" is asynchronous, and {cause}.'
        export.findings.append(warning("async-no-callback", message, "Check its `callback`."))
    return {"callback": export.add(Callback.kind, usable[0])} if usable else {"ignore": ["async-no-callback"]}
