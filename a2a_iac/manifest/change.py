"""The `change` key of an environment file."""

import re
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from a2a_iac.findings import did_you_mean
from a2a_iac.kit.spec import Model
from a2a_iac.kit.values import Flag, Many, Mistake, Name, chosen
from a2a_iac.servicenow.change_requests import STATES


def _state(value: Any) -> str:
    if re.fullmatch(r"-?[0-9]{1,9}", str(value)):
        return str(int(value))
    if name := chosen(value, map(str.lower, STATES)):
        return STATES[name.capitalize()]
    otherwise = f"Write one of {', '.join(STATES)}, or the number of a state of your own."
    raise Mistake("is not a state of a change request.", did_you_mean(str(value), STATES, otherwise))


class ChangeControl(Model):
    """Change control: what a request must be for a write to go ahead."""

    required: Flag = Field(False, description="Write nothing without `--change NUMBER`.")
    states: Many[Annotated[str, PlainValidator(_state, json_schema_input_type=str)]] = Field(
        ["Implement"],
        min_length=1,
        validate_default=True,
        description="The states that allow the work, by name or number.",
    )
    template: Name | None = Field(
        None, description="The standard change template, by name or sys_id. Without one, a change is normal."
    )
    environment: Name | None = Field(
        None, description="The environment whose instance holds the requests. By default this one."
    )
