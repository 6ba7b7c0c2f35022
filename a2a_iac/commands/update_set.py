"""The file through which an administrator makes the ACL changes that a2a-iac cannot."""

from pathlib import Path

from a2a_iac.commands.instance import Instance
from a2a_iac.engine.apply.update_set import to_retire, update_set_writes
from a2a_iac.engine.ledger import notes
from a2a_iac.engine.state import Survey
from a2a_iac.report.neighbours import make_room
from a2a_iac.servicenow.update_set import update_set


def retire(instance: Instance, survey: Survey, observe: notes.Observer) -> bool:
    """Record what the next set will delete, before it is handed over. Gives whether there was any."""
    wanted = {} if instance.can_elevate else to_retire(survey)
    if wanted:
        texts = {notes.retired_id(prefix): " ".join(sorted(ids)) for prefix, ids in wanted.items()}
        notes.store(instance.client, texts, {notes.retired_id(prefix) for prefix in survey.retired}, observe)
        survey.retired |= wanted
    return bool(wanted)


def write_update_set(instance: Instance, survey: Survey, stack: str, out_dir: Path) -> Path | None:
    """Gives the file, or removes an outdated one."""
    path = out_dir / f"{instance.target.name}.acls.xml"
    make_room(out_dir, instance.target.name, stack, for_plan=False)
    writes = [] if instance.can_elevate else update_set_writes(survey)
    if not writes:
        path.unlink(missing_ok=True)
        return None
    out_dir.mkdir(parents=True, exist_ok=True)
    path.write_bytes(update_set(stack, writes))
    return path
