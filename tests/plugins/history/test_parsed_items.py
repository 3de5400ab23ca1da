"""What the official clients' `parse` methods return goes back without the fields that they added."""

import json

from anthropic.types.parsed_message import ParsedMessage, ParsedTextBlock
from openai.types.responses import ParsedResponseFunctionToolCall, ParsedResponseOutputMessage, ParsedResponseOutputText

from instroute import assemble

ASK = {"role": "user", "content": "Which city?"}
CITY = {"city": "Oslo"}
TEXT = json.dumps(CITY)


def assert_clean(request):
    assert "Oslo" in json.dumps(request)
    assert "parsed" not in json.dumps(request)


def test_items_of_responses_parse(library):
    text = ParsedResponseOutputText(type="output_text", text=TEXT, annotations=[], parsed=CITY)
    history = [
        ASK,
        ParsedResponseFunctionToolCall(
            type="function_call", call_id="c", name="find", arguments=TEXT, parsed_arguments=CITY
        ),
        {"type": "function_call_output", "call_id": "c", "output": "Found."},
        ParsedResponseOutputMessage(type="message", id="m", role="assistant", status="completed", content=[text]),
    ]
    assert_clean(assemble("Go on", history=history).for_responses())


def test_a_whole_response_of_messages_parse(library):
    block = ParsedTextBlock.construct(type="text", text=TEXT, parsed_output=CITY)
    usage = {"input_tokens": 1, "output_tokens": 1}
    response = ParsedMessage.construct(
        id="m", type="message", role="assistant", model="m", content=[block], usage=usage
    )
    assert_clean(assemble("Go on", history=[ASK, response]).for_anthropic())
