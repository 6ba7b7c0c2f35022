from a2a_iac.kinds.acl.reading import NO_ACL, audience
from a2a_iac.kinds.channel import rows as channel
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.reading import is_active, overrides
from a2a_iac.kit.inventory import Profile
from a2a_iac.kit.reading import View
from a2a_iac.servicenow.calls import Record


def profile(view: View, record: Record, instance_url: str) -> Profile:
    live = view.live
    admitted, members = audience(live, record, t.ACL_KIND), live.find(t.MEMBER, "team", record.get("team"))
    return Profile(
        listing="workflows",
        name=record.get("name", ""),
        active=is_active(live, record),
        records=[record, *overrides(live, record), *members, *admitted.records],
        access=admitted.text,
        no_acl=admitted.text == NO_ACL,
        public=admitted.is_public,
        channels=[each.natural_key() for each in channel.read(live, record)],
        lacks=[] if members else ["a member"],
    )
