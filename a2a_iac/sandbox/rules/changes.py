"""What saving a change request brings about."""

from ..records import Writer
from ..schema import Row

_FIRST_NUMBER = 30001


def number_and_journal(writer: Writer, old: Row, new: Row) -> None:
    if not old:
        numbers = [change["number"].removeprefix("CHG") for change in writer.instance.find("change_request")]
        last = max((int(number) for number in numbers if number.isdecimal()), default=_FIRST_NUMBER - 1)
        new["number"] = new["number"] or f"CHG{last + 1:07}"
        new["approval"] = new["approval"] or "not requested"
        new["conflict_status"] = new["conflict_status"] or "Not Run"
    # A journal column keeps nothing: each write adds an entry, even of the same text.
    if note := new["work_notes"]:
        new["work_notes"] = ""
        writer.insert(
            "sys_journal_field",
            name="change_request",
            element="work_notes",
            element_id=new["sys_id"],
            value=note,
        )
