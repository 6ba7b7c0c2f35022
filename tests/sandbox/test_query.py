import pytest

TABLE = "http_connection"


@pytest.fixture
def names(sb, rest):
    alias = sb.insert("sys_alias", name="shared")["sys_id"]
    sb.insert(TABLE, sys_id="aa1", name="Ann", order=9, connection_alias=alias)
    sb.insert(TABLE, sys_id="aa2", name="Bob", order=10, active=False)
    sb.insert(TABLE, sys_id="ab3", name="C^y", order="")
    return lambda query: "".join(row["name"][0] for row in rest.list(TABLE, query))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "ABC"),
        ("name=ann", "A"),
        ("name!=Ann", "BC"),
        ("nameINann,Bob,x", "AB"),
        ("nameNOT INAnn,Bob", "C"),
        ("nameLIKEO", "B"),
        ("nameLIKE%", ""),
        ("nameNOT LIKEo", "AC"),
        ("sys_idSTARTSWITHAA", "AB"),
        ("sys_idINAA2,ab3", "BC"),
        ("sys_id>aa1", "BC"),
        ("nameENDSWITHNN", "A"),
        ("connection_aliasISEMPTY", "BC"),
        ("connection_aliasISNOTEMPTY^EQ", "A"),
        ("order>9", "B"),
        ("order<10", "A"),
        ("orderBETWEEN9@10", "AB"),
        ("active=false", "B"),
        ("sys_class_nameINSTANCEOFsys_connection", "ABC"),
        ("connection_alias.name=shared", "A"),
        ("connection_alias.nameISEMPTY", "BC"),
        ("active=true^name=Ann^ORname=Bob", "A"),
        ("name=Bob^NQactive=true^name=Ann", "AB"),
        ("ORDERBYorder", "CAB"),
        ("ORDERBYDESCname", "CBA"),
        ("name=' OR 1=1 --", ""),
        pytest.param("^OR".join(["name=x"] * 400 + ["name=Bob"]), "B", id="many terms"),
    ],
)
def test_operators(names, query, expected):
    assert names(query) == expected


def test_an_unknown_column_has_three_outcomes(sb, rest, names):
    assert names("nmae=Ann^active=true") == "AC"
    sb.behaviour.unknown_query_column = "no_rows"
    assert names("nmae=Ann") == ""
    sb.behaviour.unknown_query_column = "forbid"
    assert rest.call("GET", TABLE, query="nmae=Ann").status_code == 403


def test_a_script_is_recorded_and_its_term_dropped(sb, names):
    assert names("name=javascript:gs.getUserName()") == "ABC"
    assert sb.scripts_seen == ["javascript:gs.getUserName()"]


def test_carets_and_case_follow_their_switches(sb, names):
    assert names("name=C^^y") == ""
    sb.behaviour.caret_escape = sb.behaviour.case_sensitive = True
    assert (names("name=C^^y"), names("name=ann"), names("nameINann,Bob")) == ("C", "", "B")
