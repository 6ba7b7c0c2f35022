"""Whether a person replaced a secret that admits callers. Sending ours again could revive a leaked one."""

from collections.abc import Mapping, Sequence

from a2a_iac.engine.ledger.entry import fingerprint, matches
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.queries import Query

_LEAST_VARIETY = 4
"""With fewer different characters, what the instance shows is a mask and no ciphertext."""


def ciphertexts(client: Client, table: str, column: str, ids: Sequence[str]) -> dict[str, str]:
    """By sys_id, the column as it reads back. It is kept out of the snapshot, and so out of reports."""
    [answer] = client.read([Query(table, "sys_id", tuple(ids), (column,))])
    texts = {record["sys_id"]: record.get(column, "") for record in answer.records}
    return {sys_id: text for sys_id, text in texts.items() if len(set(text)) >= _LEAST_VARIETY}


def witness(ciphertext: str | None) -> dict[str, str]:
    """What to add to a secret's mark, so that a later edit of its row can be told from one of the secret."""
    return {"ciphertext": fingerprint(ciphertext)} if ciphertext else {}


def unchanged(mark: Mapping[str, str], ciphertext: str | None) -> bool:
    """False also where it cannot be told."""
    return bool(ciphertext and "ciphertext" in mark and matches(ciphertext, mark["ciphertext"]))
