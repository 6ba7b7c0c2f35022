from collections.abc import Iterator

from a2a_iac.kinds.channel.spec import Channel
from a2a_iac.kit.kind import Manifests, Remark, Section, mistake


def _check(channel: Channel, manifests: Manifests) -> Iterator[Remark]:
    if channel.type == "chat" and channel.assistant is None:
        yield mistake("a chat channel needs `assistant`.", "Add the assistant's name.")


CHANNEL = Section(spec=Channel, section="channels", about="Where people meet agents, by key.", check=_check)
