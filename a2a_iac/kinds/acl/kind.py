from collections.abc import Iterator

from a2a_iac.findings import warning
from a2a_iac.kinds.acl.spec import Acl
from a2a_iac.kit.kind import Manifests, Remark, Section, mistake


def _check(acl: Acl, manifests: Manifests) -> Iterator[Remark]:
    if acl.access == "roles" and not acl.roles:
        hint = "List them under `roles`, or choose `access: authenticated`."
        yield mistake("access by role needs at least one role.", hint)
    elif acl.access != "roles" and acl.roles:
        yield mistake(
            f"{acl.access} access takes no roles.", "Remove `roles`, or use `access: roles`.", "roles"
        )
    if acl.access == "public" or "public" in map(str.lower, acl.roles):
        message = "anyone can use its agents, without signing in."
        hint = "Name roles instead, or accept it with `ignore: [acl-public]`."
        yield Remark(warning("acl-public", message, hint), ("access" if acl.access == "public" else "roles",))


ACL = Section(spec=Acl, section="acls", about="Who may use agents, by key.", check=_check)
