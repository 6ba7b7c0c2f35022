"""An address names an entry: its kind, a dot and its key, such as `agent.advisor`."""


def kind_of(address: str) -> str:
    return address.partition(".")[0]


def key_of(address: str) -> str:
    return address.partition(".")[2]
