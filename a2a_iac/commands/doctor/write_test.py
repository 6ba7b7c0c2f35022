"""Let each kind try its writes on throwaway records, and clear those away."""

from contextlib import ExitStack

from a2a_iac.commands.instance import Instance
from a2a_iac.findings import Refusal
from a2a_iac.kinds import KINDS
from a2a_iac.kit.doctor import Check, Scratch

_WORDS: dict[bool | str, str] = {True: "yes", False: "no"}


def write_test(instance: Instance, *, elevated: bool) -> list[Check]:
    checks = []
    with ExitStack() as undo:
        scratch = Scratch(instance.client, undo, elevated)
        try:
            for questions in (kind.write_test for kind in KINDS.values() if kind.write_test):
                for question, answer in questions(scratch):
                    checks.append(Check(question, "ok", _WORDS.get(answer, str(answer))))
        except Refusal as refusal:
            checks.append(Check("write test", "error", str(refusal)))
    left = ", ".join(scratch.leftovers)
    return [*checks, Check("throwaway records deleted", "error" if left else "ok", left or "yes")]
