"""A scripted reply as the stream of events that each vendor's API would send."""

import json
import uuid


def tool_calls(reply):
    return reply.get("tools") or ([reply] if "tool" in reply else [])


def new_id(prefix):
    """A conversation may span several runs, and a client drops a call whose id it has seen."""
    return f"{prefix}_{uuid.uuid4().hex}"


def input_tokens(reply):
    return reply.get("usage", 100)


def anthropic_messages(reply, number, model):
    calls = tool_calls(reply)
    usage = {"input_tokens": input_tokens(reply), "output_tokens": 5}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model}
    yield {
        "type": "message_start",
        "message": {**message, "content": [], "stop_reason": None, "usage": usage},
    }

    blocks = [
        (
            {"type": "tool_use", "id": new_id("toolu"), "name": call["tool"], "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call["input"])},
        )
        for call in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply["text"]})]
    if "thinking" in reply:
        start = {"type": "thinking", "thinking": "", "signature": ""}
        blocks.insert(0, (start, {"type": "signature_delta", "signature": reply["thinking"]}))
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}

    stop_reason = "tool_use" if calls else "end_turn"
    yield {"type": "message_delta", "usage": usage, "delta": {"stop_reason": stop_reason}}
    yield {"type": "message_stop"}


def function(call):
    namespace = {"namespace": call["namespace"]} if "namespace" in call else {}
    return {"name": call["tool"], "arguments": json.dumps(call["input"]), **namespace}


def response_item(call):
    if isinstance(call["input"], str):
        return {"type": "custom_tool_call", "name": call["tool"], "input": call["input"]}
    return {"type": "function_call", **function(call)}


def openai_responses(reply, number, model):
    items = [{"call_id": new_id("call"), **response_item(call)} for call in tool_calls(reply)]
    if not items:
        content = [{"type": "output_text", "text": reply["text"]}]
        items = [{"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}]
    tokens = input_tokens(reply)
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}

    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def openai_chat(reply, number, model):
    calls = [
        {"index": index, "id": f"call_{number}_{index}", "type": "function", "function": function(call)}
        for index, call in enumerate(tool_calls(reply))
    ]
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 0, "model": model}
    delta = {"tool_calls": calls} if calls else {"content": reply["text"]}
    tokens = input_tokens(reply)

    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]}
    yield {
        **chunk,
        "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": 5, "total_tokens": tokens + 5},
    }


def gemini(reply, number, model):
    calls = [{"functionCall": {"name": call["tool"], "args": call["input"]}} for call in tool_calls(reply)]
    content = {"role": "model", "parts": calls or [{"text": reply["text"]}]}
    yield {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": input_tokens(reply), "candidatesTokenCount": 5},
    }


BY_PATH_ENDING = {
    "/messages": anthropic_messages,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}
