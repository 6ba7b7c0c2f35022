import pytest
from a2a.compat.v0_3.types import AgentCard, Task


@pytest.mark.parametrize(("base", "name"), [("/demo/", "demo_agent"), ("/demo/hr%20bot/", "hr bot")])
def test_a_demo_agent_has_a_card_and_answers(sb, rest, base, name):
    card = rest.send("GET", f"{base}.well-known/agent-card.json", {"Host": "sandbox.localhost"}).json()
    assert (AgentCard.model_validate(card).name, card["url"]) == (name, f"http://sandbox.localhost{base}")

    def rpc(method, **params):
        return rest.send(
            "POST", base, {}, json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        )

    message = {"kind": "message", "role": "user", "messageId": "m", "parts": [{"kind": "text", "text": "hi"}]}
    task = rpc("message/send", message=message).json()["result"]
    assert Task.model_validate(task).status.message.parts[0].root.text == "You said: hi"
    assert rpc("tasks/get", id=task["id"]).json()["result"] == task
    errors = [rpc("tasks/get", id="unknown"), rpc("SendMessage"), rpc("message/send", message={})]
    assert [reply.json()["error"]["code"] for reply in errors] == [-32001, -32601, -32602]
    assert rest.send("GET", f"{base}.well-known/agent.json").status_code == 404
    assert not sb.requests
