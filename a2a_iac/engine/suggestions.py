"""For a name that the instance does not have, the nearest one that it has."""

from dataclasses import replace

from a2a_iac.engine.binding import not_found
from a2a_iac.engine.standing import Survey
from a2a_iac.findings import Finding, did_you_mean
from a2a_iac.servicenow.queries import PAGE, Query


def with_suggestions(survey: Survey, found: list[Finding]) -> list[Finding]:
    messages = {finding.message for finding in found if finding.code == "not-found"}
    rows = [row for row in survey.rows.values() if messages and row.label and not_found(row) in messages]
    names = [str(row.given(row.key[0])) for row in rows]
    # The tables can be huge, so look only at the names that start alike.
    starts = [tuple(filter(str.isalnum, [name[:2]])) for name in names]
    answers = survey.live.client.read(
        [
            Query(r.table, r.key[0], start, ("sys_id",), prefix=True, newest=PAGE)
            for r, start in zip(rows, starts, strict=True)
        ]
    )
    hints = {
        not_found(row): did_you_mean(name, (record[row.key[0]] for record in answer.records), "")
        for row, name, answer in zip(rows, names, answers, strict=True)
    }
    return [replace(finding, hint=hints.get(finding.message) or finding.hint) for finding in found]
