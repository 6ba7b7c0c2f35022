"""An inbound client as `inventory` lists it."""

from a2a_iac.kinds.inbound_client.reading import admits, read
from a2a_iac.kit.inventory import Profile
from a2a_iac.kit.reading import View
from a2a_iac.servicenow.calls import Record


def profile(view: View, record: Record, instance_url: str) -> Profile:
    client, access = read(view, record).entry, admits(view.live, record)
    people_sign_in = record.get("inbound_grant_type") == "authz_code"
    who = ["whoever signs in through it" if people_sign_in else access.text]
    if record.get("public_client") == "true":
        who.append("with no secret")
    if not client.only_a2a:
        who.append("on any API")
    return Profile(
        listing="clients",
        name=record.get("name", ""),
        active=access.active,
        records=[record],
        direction="inbound",
        auth=client.auth.type,
        access=", ".join(who),
        lacks=[] if client.user or people_sign_in else ["a user to act as"],
    )
