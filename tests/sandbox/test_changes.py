from datetime import datetime, timedelta

import pytest

from tests.sandbox.rows import id_of

ATTACHMENTS = "/api/now/attachment"


@pytest.fixture
def api(rest):
    def call(method, path="", body=None, **params):
        return rest.send(method, f"/api/sn_chg_rest/change{path}", json=body, params=params)

    return call


@pytest.fixture
def change(api):
    return api("POST", "/normal", short_description="Deploy").json()["result"]["sys_id"]["value"]


def test_a_normal_change_is_made_from_the_query(sb, api, rest):
    reply = api(
        "POST", "/normal", {"description": "In the body"}, correlation_id="digest", colour="red", state="-1"
    )
    made = reply.json()["result"]
    assert reply.status_code == 200
    assert made["state"] == {"value": "-5", "display_value": "New"}
    assert made["__meta"] == {"ignoredFields": ["colour", "state"]}
    (row,) = rest.list("change_request", "correlation_id=digest")
    assert (row["number"], row["approval"], row["description"]) == ("CHG0030001", "not requested", "")
    sb.behaviour.change_body_read = True
    api("POST", "/emergency", {"description": "Read"})
    assert sb.rows("change_request", number="CHG0030002", type="emergency", description="Read")


def test_a_template_fixes_the_plans(api):
    template, _ = api("GET", "/standard/template", sysparm_query="name=Deploy AI agents").json()["result"]
    made = api(
        "POST", f"/standard/{template['sys_id']['value']}", test_plan="Mine", justification="Why"
    ).json()["result"]
    assert (made["type"]["value"], made["justification"]["value"]) == ("standard", "Why")
    assert made["__meta"]["ignoredFields"] == ["test_plan"]
    states = api("GET", f"/{made['sys_id']['value']}/nextstates").json()["result"]["available_states"]
    assert states == ["-5", "-2", "4"]
    assert api("POST", "/standard/absent").status_code == 404


def test_the_shapes_of_a_reply(sb, api, change):
    found, last = api("GET", sysparm_query="number=CHG0030001^ORDERBYnumber").json()["result"]
    assert (found["sys_id"]["value"], list(last)) == (change, ["__meta"])
    sb.behaviour.change_state_float = sb.behaviour.change_result_list = True
    assert '"state":{"value":-5.0,' in api("GET", f"/{change}").text
    assert len(api("GET", f"/{change}").json()["result"]) == 1
    sb.behaviour.change_api = False
    assert api("GET", f"/{change}").status_code == 400


def test_each_work_note_adds_an_entry(sb, api, rest, change):
    api("PATCH", f"/{change}", {"work_notes": "Applied"})
    assert rest.patch("change_request", change, work_notes="Applied")["work_notes"] == ""
    assert [entry["value"] for entry in sb.rows("sys_journal_field", element_id=change)] == ["Applied"] * 2


def test_a_change_cannot_skip_a_state_or_move_without_a_group(sb, api, change):
    group = id_of(sb, "sys_user_group", name="Change Management")
    assert api("PATCH", f"/{change}", {"state": "-1", "assignment_group": group}).status_code == 403
    assert api("PATCH", f"/{change}", {"state": "-4"}).status_code == 403
    moved = api("PATCH", f"/{change}", {"state": "-4", "assignment_group": group}).json()["result"]
    assert moved["assignment_group"]["display_value"] == "Change Management"


def test_a_reader_cannot_write(sb, api, rest, change):
    user = sb.insert("sys_user", user_name="reader", user_password="p")["sys_id"]
    sb.insert("sys_user_has_role", user=user, role=id_of(sb, "sys_user_role", name="sn_change_read"))
    rest.headers, rest.http.auth = {}, ("reader", "p")
    assert (api("GET", f"/{change}").status_code, api("POST", "/normal").status_code) == (200, 403)


def test_approval_opens_a_window_on_the_clock_of_the_instance(sb, api, rest, change):
    def approve(number, **params):
        return rest.send(
            "POST", "/sandbox/approve-change", {}, content=number, params=params, auth=("admin", "sandbox")
        )

    sb.advance(10 * 86400)
    sb.approve_change("CHG0030001")
    (row,) = sb.rows("change_request", state=-1, approval="approved")
    assert row["sys_created_on"] < row["start_date"] <= row["sys_updated_on"] < row["end_date"]
    assert approve("CHG0030001", starts_in=600).json() == {"approved": 1}
    shown = api("GET", f"/{change}").json()["result"]
    assert shown["start_date"]["value"] > shown["sys_updated_on"]["value"]
    stored, displayed = map(datetime.fromisoformat, shown["start_date"].values())
    assert stored - displayed == timedelta(hours=8)
    assert approve("CHG1").status_code == approve("CHG0030001", lasts="long").status_code == 400


def test_attachments(sb, rest, change):
    def upload(**changed):
        params = {"table_name": "change_request", "table_sys_id": change, "file_name": "plan.html"} | changed
        headers = rest.headers | {"Content-Type": "text/html"}
        return rest.send("POST", f"{ATTACHMENTS}/file", headers, params=params, content=b"\xff<p>")

    made = upload()
    assert (made.status_code, made.json()["result"]["size_bytes"]) == (201, "4")
    (listed,) = rest.send("GET", ATTACHMENTS, params={"sysparm_query": f"table_sys_id={change}"}).json()[
        "result"
    ]
    assert rest.send("GET", listed["download_link"]).content == sb.attachment(listed["sys_id"]) == b"\xff<p>"
    assert (upload(file_name="").status_code, upload(table_sys_id="absent").status_code) == (400, 404)
    sb.insert("sys_properties", name="glide.attachment.extensions", value="txt, json")
    assert (upload().status_code, upload(file_name="plan.json").status_code) == (400, 201)
    assert rest.send("DELETE", f"{ATTACHMENTS}/{listed['sys_id']}").status_code == 204
    assert [row["file_name"] for row in sb.rows("sys_attachment")] == ["plan.json"]
