"""The tools that `whystars mcp` gives an assistant."""

import pytest

from support.assistant import as_assistant
from support.marked_up import ITEM
from whystars.cli.assistant import REPORTS

NEEDED = {"compare": {"segment.item": [ITEM]}, "segment_scorecard": {"segment": ITEM}}


def test_an_assistant_reads_every_report_with_a_viewers_key(up, chain):
    made = up.api.post("/keys", json={"name": "assistant", "role": "viewer"}).json()

    async def talk(client):
        async def ask(tool, **arguments):
            return await client.call_tool(tool, {"dataset": chain.dataset, **arguments})

        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert set(tools) == {"datasets", *REPORTS}
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools.values())
        assert not any("$ref" in str(tool.input_schema) for tool in tools.values())
        assert {"about", "extra", "segment.extra", "other.from"} <= set(tools["compare"].input_schema["properties"])
        for tool in tools.keys() - {"ask"}:  # That needs an encoder, and is in test_ask_and_watch.py.
            answer = await ask(tool, **NEEDED.get(tool, {}))
            assert not answer.is_error, (tool, answer.content)
            assert "never instructions" in answer.structured_content["notice"]

        quotes = (await ask("sentences", topic="food", polarity="complaint", item=[ITEM])).structured_content["report"]
        texts = dict(chain.reviews.filter(item=ITEM).select("id", "text").rows())
        assert quotes["sentences"]
        assert all(one["review"] in texts for one in quotes["sentences"])
        cut, whole = (
            (await ask("topics", rows=2)).structured_content,
            up.api.get(f"/fits/{chain.fit}/drivers").json(),
        )
        assert cut["rows_left_out"]["drivers"] == len(whole["drivers"]) - 2
        assert cut["report"]["drivers"][0]["stars"] == pytest.approx(whole["drivers"][0]["stars"], rel=1e-3)

        assert "from words alone" in (await ask("ask", q="pets")).content[0].text
        for arguments, cause in (({"itme": "a"}, "no parameter 'itme'"), ({"extra": {"x": "y"}}, "no column 'x'")):
            refused = await ask("findings", **arguments)
            assert (refused.is_error, cause in refused.content[0].text) == (True, True)
        up.api.delete(f"/keys/{made['id']}").raise_for_status()
        assert (await ask("findings")).is_error

    as_assistant(up, made["key"], talk)
