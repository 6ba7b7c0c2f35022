"""Show a plan that is about to be applied, and get the consent that it needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from a2a_iac.dialog import Dialog, require_consent
from a2a_iac.findings import Refusal
from a2a_iac.report.document import Plan


@dataclass
class Review:
    dialog: Dialog
    allow_delete: bool
    ask: bool
    _shown: bool = False

    def unconfirmed(self, plan: Plan) -> list[str]:
        """What it deletes with no consent yet."""
        if self.allow_delete:
            return []
        return [
            f"the secret of {each.address}" if each.loses_secret else each.address for each in plan.deletions
        ]

    def show(self, plan: Plan) -> None:
        if not self._shown:
            self._shown = True
            self.dialog.review(plan, asking=self.ask or bool(self.unconfirmed(plan)))

    def approve(self, plan: Plan) -> None:
        """Returns only with consent."""
        self.show(plan)
        if unconfirmed := self.unconfirmed(plan):
            named = ", ".join(unconfirmed[:10]) + (" and more" if len(unconfirmed) > 10 else "")
            otherwise = "If that is meant, pass --allow-delete (for destroy, --yes)."
            if plan.undeclared:
                otherwise = (
                    f"These manifests do not declare {plan.undeclared[0]}: if it is another team's, "
                    f'their stack has the same name, "{plan.stack}". To delete it, pass --allow-delete.'
                )
            require_consent(self.dialog, f"This plan deletes {named}.", "delete", otherwise)
        elif plan.changes and self.ask:
            require_consent(self.dialog, f"Apply this to {plan.title}?", "yes", "Pass --yes.")

    @contextmanager
    def refusing(self, plan: Plan) -> Iterator[None]:
        """A plan that is refused before it was shown is shown as it stands, less what the refusal says."""
        try:
            yield
        except Refusal as refusal:
            said = {(each.address, each.message) for each in refusal.findings}
            rest = [each for each in plan.findings if (each.address, each.message) not in said]
            self.show(replace(plan, findings=rest))
            raise
