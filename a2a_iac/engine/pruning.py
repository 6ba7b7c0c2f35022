"""Which records of a resource have to go."""

from a2a_iac.engine.model import Table
from a2a_iac.engine.standing import Standing, Survey
from a2a_iac.servicenow.calls import Record


def find_unwanted(survey: Survey, standing: Standing) -> None:
    resource, live = standing.resource, survey.live
    for table, record in live.under(resource.prefix):
        standing.owned[table, record["sys_id"]] = record
    for table, ids in standing.entry.ids.items() if standing.entry else ():
        for record in filter(None, [live.get(table, sys_id) for sys_id in ids.values()]):
            standing.owned[table, record["sys_id"]] = record
    kept = {
        (row.table, survey.bound[row.id]["sys_id"])
        for row in resource.rows
        if row.origin != "lookup" and row.id in survey.bound
    }
    for (table, sys_id), record in standing.owned.items():
        if (table, sys_id) not in kept:
            continue
        for child in live.model.children[table]:
            if child.exclusive:
                held = live.find(child.name, child.parent, sys_id) if _sweeps(standing, child, record) else []
                held += [
                    r
                    for (t, _), r in standing.owned.items()
                    if t == child.name and r.get(child.parent) == sys_id
                ]
                standing.surplus |= {
                    (child.name, r["sys_id"]): r for r in held if (child.name, r["sys_id"]) not in kept
                }
    queue = [(place[0], record) for place, record in standing.owned.items() if place not in kept]
    while queue:
        table, record = queue.pop()
        place = table, record["sys_id"]
        if place not in standing.doomed and place not in standing.surplus and place not in kept:
            standing.doomed[place] = record
            queue += _going_with(survey, standing, live.model[table], record)


def _sweeps(standing: Standing, child: Table, parent: Record) -> bool:
    """Under a row that a2a-iac made, a child that it did not make is someone's own work, or the platform's.

    Under an adopted row there is no telling, and adopting it took them all over.
    """
    return child.made or not parent["sys_id"].startswith(standing.resource.prefix)


def _going_with(survey: Survey, standing: Standing, table: Table, record: Record) -> list[tuple[str, Record]]:
    live, entry = survey.live, standing.entry
    found = []
    if table.spawns and (spawned := live.follow(table.name, record, table.spawns)):
        found.append((table.refs[table.spawns][0], spawned))
    for child in live.model.children[table.name]:
        if child.discards_id and not child.exclusive:
            named = any(place[0] == child.name for place in standing.owned)
            cloned = entry is not None and entry.born != record.get("sys_created_on")
            if not named and (entry is None or entry.pending in ("create", "update") or cloned):
                found += [
                    (child.name, r)
                    for r in live.find(child.name, child.parent, record.get(child.parent_key))[:1]
                ]
        elif _sweeps(standing, child, record):
            found += [(child.name, r) for r in live.find(child.name, child.parent, record["sys_id"])]
    return found


def loses_root(survey: Survey, standing: Standing) -> bool:
    roots = survey.live.model.roots.get(standing.resource.address.partition(".")[0], ())
    return any(table in roots for table, _ in standing.doomed)


def pointing_at(survey: Survey, table: str, sys_id: str) -> list[tuple[Table, str, Record]]:
    """The live records that refer to this one, each with its table and column."""
    return [
        (source, column, record)
        for source, column in survey.live.model.referrers[table]
        for record in survey.live.find(source.name, column, sys_id)
    ]
