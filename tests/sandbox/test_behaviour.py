import pytest

from a2a_iac.sandbox import Behaviour


def test_parse():
    parsed = Behaviour.parse(["batch=off", "write-ms=2.5", "elevation=mfa", "callback_link_column=none"])
    assert parsed == Behaviour(batch=False, write_ms=2.5, elevation="mfa", callback_link_column="none")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("batch", "NAME=VALUE"),
        ("bacth=false", 'Did you mean "batch"'),
        ("batch=maybe", "true or false"),
        ("read_ms=-1", "zero or more"),
        ("elevation=no", "works, mfa, refused"),
        ("callback_link_column=a'b", "lower-case letters"),
    ],
)
def test_parse_says_what_is_wrong(setting, message):
    with pytest.raises(ValueError, match=message):
        Behaviour.parse([setting])


def test_the_stock_assistant_follows_its_switch(sb):
    sb.behaviour.virtual_agent_short_name = True
    assert sb.rows("sys_cs_context_profile", name="Virtual Agent")
