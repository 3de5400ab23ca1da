"""What `trim` and `assemble` return, judged by the providers' rules in tests/providers."""

import copy
import json

import pytest
from hypothesis import example, given, reject, settings
from hypothesis import strategies as st
from providers import parts as p
from providers import signed, validate
from providers.blocks import bare, flat, nested, of_type
from providers.images import image, image_tokens, jpeg, png
from providers.openai_rules import reasoned
from providers.scripts import APIS, conversation, play, scripts
from providers.validator import FIELD
from support import example_count, python_source, write

from instroute import BudgetError, assemble, trim
from plugins.history.conversations import assistant, user

# Holds what a script cannot shed: its instructions, its summary, and the frames of its latest exchange.
ENOUGH = 1000
BUDGETS = st.integers(0, ENOUGH) | st.integers(ENOUGH, 6000) | st.integers(6000, 40_000)
# The API takes these only with their whole reasoning, and the first only with a whole screenshot.
INDIVISIBLE = ("computer_call", "mcp_approval_request")
TOOLS = [p.tool("read")]
LONG = "The ledger in src/ledger.py has one more line. " * 400

pytestmark = pytest.mark.usefixtures("library")
every_api = pytest.mark.parametrize("api", APIS)


def trimmed(api, history, budget):
    """The valid request that `trim` makes."""
    original = copy.deepcopy(history)
    result = trim(history, budget=budget)
    assert result.tokens <= budget and history == original
    request = {FIELD[api]: result.messages}
    validate(api, request)
    return request


def assembled(api, prompt, history, **options):
    """The valid request that `assemble` makes."""
    original = copy.deepcopy(history)
    result = assemble(prompt, history=history, system="Be brief.", **options)
    if api == "anthropic":
        request = result.for_anthropic(cache=True, tools=TOOLS)
    else:
        request = result.for_openai() if api == "chat" else result.for_responses()
    assert history == original
    validate(api, request)
    return request


def assembled_step(api, history, step, **options):
    """A plain prompt is passed as the prompt. All else is added to the history first."""
    if step.added[-1:] == [user(step.prompt)]:
        return assembled(api, step.prompt, history + step.added[:-1], **options)
    return assembled(api, "", history + step.added, **options)


def run(api, script, send):
    """Play the script, and return every request."""
    requests = []

    def record(history, step):
        requests.append(send(history, step))
        return requests[-1]

    record(play(api, script, record), script[-1])
    return requests


def within(budget, make):
    try:
        return make()
    except BudgetError:
        assert budget < ENOUGH
        reject()


def content(api, request):
    return bare(flat(request["messages"]) if api == "anthropic" else request[FIELD[api]])


@every_api
@given(data=st.data(), budget=BUDGETS)
def test_a_history_that_was_sent_whole_is_valid_once_trimmed(api, data, budget):
    script = data.draw(scripts(api))
    history = conversation(api, script[: data.draw(st.integers(1, len(script)))])
    within(budget, lambda: trimmed(api, history, budget))


@every_api
@given(data=st.data(), budget=BUDGETS)
def test_every_request_of_a_loop_that_trims_is_valid(api, data, budget):
    script = data.draw(scripts(api))
    within(budget, lambda: run(api, script, lambda history, step: trimmed(api, history + step.added, budget)))


@every_api
@settings(max_examples=example_count(15))
@given(data=st.data(), budget=BUDGETS, files=st.sampled_from([[], ["a.txt"], ["big.py"]]))
def test_every_request_of_a_loop_that_assembles_is_valid(project, api, data, budget, files):
    write(project, {"a.txt": "hello", "big.py": python_source(30)})
    script = data.draw(scripts(api))
    options = {"budget": budget, "files": files}
    within(budget, lambda: run(api, script, lambda history, step: assembled_step(api, history, step, **options)))


@every_api
@given(data=st.data(), budget=st.integers(ENOUGH, 6000))
def test_no_block_costs_the_task_or_the_latest_exchange(api, data, budget):
    script = data.draw(scripts(api))
    script = script[: data.draw(st.integers(1, len(script)))]
    history = conversation(api, script)
    sent = json.dumps(trimmed(api, history, budget))
    requests = [step.prompt.split()[0] for step in script if step.prompt]
    # A summary stands for the requests before it.
    summarised = json.dumps(history).rpartition("SUMMARY")[0]
    assert all(request in sent or request in summarised for request in (requests[0], requests[-1]))
    if not script[-1].prompt:
        for call in nested(script[-2].reply):
            name = call.get("call_id") or call.get("id") or ""
            is_named = call["type"] in INDIVISIBLE and f"[{call['type']} left out]" in sent
            assert not name.startswith(("call", "toolu")) or name in sent or is_named


@every_api
@settings(max_examples=example_count(10))
@given(data=st.data())
def test_a_turn_that_fits_only_grows(project, api, data):
    write(project, {"a.txt": "hello"})
    script = data.draw(scripts(api))
    options = {"budget": 10**6, "files": ["a.txt"]}
    requests = run(api, script, lambda history, step: assembled_step(api, history, step, **options))
    for earlier, later, answered, step in zip(requests, requests[1:], script, script[1:], strict=False):
        # `for_anthropic` moves a new system message of plain text to the front.
        moves = api == "anthropic" and "INSTRUCTION" in json.dumps(step.added)
        if not (step.prompt or moves or of_type("compaction", answered.reply)):
            assert content(api, later)[: len(content(api, earlier))] == content(api, earlier)
            assert bare(later.get("system")) == bare(earlier.get("system"))


def test_a_chat_that_keeps_the_bare_prompt_sends_no_stale_thinking():
    history = []
    for prompt in ("commit", "thanks", "lint"):
        request = assembled("anthropic", prompt, history)
        history += [user(prompt), signed(request, [p.thought(), p.text(f"Answer to {prompt}.")])]
    assert "Answer to commit." in json.dumps(request)


def test_a_loop_that_passes_its_files_with_the_prompt_alone_stays_valid(project):
    write(project, {"a.txt": "hello"})
    request, history = assembled("anthropic", "commit a.txt", [], files=["a.txt"]), [user("commit a.txt")]
    for name in "abc":
        history += [signed(request, [p.thought(name), p.call(name)]), user([p.result(name)])]
        request = assembled("anthropic", "", history)


def test_a_result_clipped_before_thinking_leaves_no_stale_signature():
    history = [user("Read it.")]
    for name, output in (("a", LONG), ("b", "Short.")):
        history += [signed({"messages": history}, [p.thought(name), p.call(name)]), user([p.result(name, output)])]
    assert trimmed("anthropic", history, 1000)["messages"][-1] == history[-1]


def test_a_large_web_result_does_not_cost_the_latest_answer():
    answer = [p.server_call("s"), p.web_result("s", LONG), p.text("THE-ANSWER", citations=[p.web_citation("s")])]
    sent = json.dumps(trimmed("anthropic", [user("Search."), assistant(answer), user("Why?")], 4000))
    assert "THE-ANSWER" in sent and "Search." in sent


def test_a_large_search_result_is_clipped_beside_its_call_and_a_note():
    history = [user("Search."), assistant([p.call("a")]), user([p.result("a", [p.search_result(LONG)])])]
    messages = trimmed("anthropic", history, 1000)["messages"]
    assert of_type("tool_use", messages) == [p.call("a")]
    assert LONG[:200] in json.dumps(of_type("tool_result", messages))
    assert json.dumps(trim(history, budget=1000).note)[1:-1] in json.dumps(messages)
    assert trim(history, budget=1000).note


@pytest.mark.parametrize("make", [trimmed, lambda api, history, budget: assembled(api, "", history, budget=budget)])
def test_system_messages_summaries_and_added_tools_stay_where_the_api_wants_them(make):
    kept = [p.compaction("So far.", signature="s"), p.text("LATE-RULE"), p.tool_addition("new")]
    history = [assistant(kept[:1])]
    for turn in range(8):
        system = [p.message("system", kept[turn - 1])] if turn in (2, 3) else []
        history += [user(f"Question {turn}"), *system, assistant(LONG)]
    request = make("anthropic", [*history, user("Go on.")], 600)
    sent = content("anthropic", request)
    assert sent[0] == ["assistant", kept[0]] and ["system", kept[2]] in sent
    assert ["system", kept[1]] in sent or kept[1] in bare(request["system"])


@pytest.mark.parametrize("budget", range(100, 300, 20))
def test_a_system_message_is_neither_first_nor_followed_by_the_note(budget):
    system = p.message("system", p.tool_addition("new"))
    trimmed("anthropic", [user(LONG), system], budget)
    trimmed("anthropic", [user([p.document(LONG)]), system, assistant(LONG), user(LONG)], budget)


@pytest.mark.parametrize("budget", range(200, 1000, 100))
def test_a_second_system_message_finds_a_slot_before_a_paused_turn(budget):
    first, second = (p.message("system", p.tool_addition(name)) for name in ("one", "two"))
    history = [user("Go."), first, assistant([p.text(LONG), p.call("toolu_1")]), user([p.result("toolu_1", LONG)])]
    trimmed("anthropic", [*history, second, assistant([p.text(LONG), p.server_call("srvtoolu_1")])], budget)


@pytest.mark.parametrize("budget", range(1000, 3000, 200))
def test_long_requests_and_a_summary_leave_every_call_of_the_latest_exchange(budget):
    names = ["toolu_1", "toolu_2", "toolu_3"]
    history = [user(LONG), assistant([p.compaction(LONG), p.text(LONG)]), user(LONG[: 3 * budget // 2])]
    history += [assistant([p.call(name, input={"text": LONG}) for name in names])]
    history += [user([p.result(name, LONG) for name in names])]
    sent = json.dumps(trimmed("anthropic", history, budget))
    assert all(name in sent for name in names)


def test_responses_items_are_trimmed_like_the_other_formats():
    history = [user([{"type": "input_text", "text": "THE-TASK"}])]
    for name in "abcdef":
        history += [*reasoned(p.function_call(name)), p.function_output(name, LONG)]
    items = trimmed("responses", history, 1000)["input"]
    assert "THE-TASK" in json.dumps(items[0]) and items[-1]["call_id"] == "f" and LONG[:200] in items[-1]["output"]


def computer_use(name):
    call = {"type": "computer_call", "id": f"cu_{name}", "call_id": name, "action": {"type": "screenshot"}}
    screen = {"type": "computer_screenshot", "image_url": image("responses", 1920, 1080)["image_url"]}
    reply = reasoned(call | {"pending_safety_checks": [], "status": "completed"})
    return reply, {"type": "computer_call_output", "call_id": name, "output": screen}


def test_a_long_result_beside_a_computer_call_is_clipped_and_the_screenshot_stays():
    reply, screenshot = computer_use("a")
    history = [user("Look."), *reply, p.function_call("b"), screenshot, p.function_output("b", LONG)]
    items = trimmed("responses", history, 4000)["input"]
    assert items[-5:-1] == history[1:-1] and LONG[:200] in items[-1]["output"]


def test_the_note_lists_no_part_of_an_image():
    reply, screenshot = computer_use("a")
    output = p.function_output("b", [image("responses", 1920, 1080), {"type": "input_text", "text": "src/seen.py"}])
    history = [user("Look."), *reply, screenshot, p.function_call("b"), output, assistant("Seen."), user(LONG)]
    note = trim(history, budget=1500).note
    assert "computer_call x1" in note and "base64" not in note and reply[0]["id"] not in note


def test_the_note_lists_no_part_of_an_encrypted_result():
    found = {"type": "web_search_result", "url": "https://example.com/a_page", "encrypted_content": "Zm9v1+YmFy2" * 400}
    answer = [p.server_call("s"), p.web_result("s", "") | {"content": [found]}, p.text(LONG)]
    note = trim([user("Search."), assistant(answer), user("Why?"), assistant(LONG), user("Go on.")], budget=1000).note
    assert "a_page" in note and "Zm9v" not in note


@pytest.mark.parametrize("earlier", [[], [user("Hello."), assistant(LONG)]])
def test_the_note_counts_the_calls_that_a_reply_lost(earlier):
    names = [f"call{number}" for number in range(40)]
    results = user([p.result(name, LONG[:900]) for name in names])
    result = trim([*earlier, user("Read all."), assistant(list(map(p.call, names))), results], budget=800)
    lost = len(names) - len(of_type("tool_use", result.messages))
    assert 0 < lost < len(names) and f"read x{lost}" in result.note


def exchange(api, name, output):
    return {
        "anthropic": [assistant([p.call(name)]), user([p.result(name, output)])],
        "chat": [p.chat_calls(name), p.chat_result(name, output)],
        "responses": [p.function_call(name), p.function_output(name, output)],
    }[api]


@every_api
def test_files_and_instructions_stay_with_their_prompt(project, api):
    write(project, {"a.txt": "FILE-TEXT"})
    request = assembled(api, "", [user("commit"), *exchange(api, "a", "Done.")], files=["a.txt"])
    (prompt,) = (entry for entry in request[FIELD[api]] if "FILE-TEXT" in json.dumps(entry))
    assert "GIT-RULE" in json.dumps(prompt) and prompt == request[FIELD[api]][-3]


def test_a_turns_thinking_is_sent_back_while_the_turn_fits():
    history = [user("Explain."), assistant(LONG), user("commit")]
    for name in "abcd":
        request = assembled("anthropic", "", history)
        history += [signed(request, [p.thought(name), p.call(name)]), user([p.result(name)])]
    assert [block["thinking"] for block in of_type("thinking", request["messages"])] == ["a", "b", "c"]


@every_api
@pytest.mark.parametrize("older", range(1, 6))
def test_the_result_just_asked_for_is_whole_while_anything_older_could_go(api, older):
    newest = "NEW " + LONG[:12_000]
    history = [user("commit"), *(entry for name in range(older) for entry in exchange(api, f"c{name}", LONG[:5000]))]
    assert newest in json.dumps(assembled(api, "", history + exchange(api, "new", newest), budget=4000))


@every_api
@given(width=st.integers(1, 8000), height=st.integers(1, 8000), encode=st.sampled_from([png, jpeg]))
@example(width=1920, height=1080, encode=png)
def test_an_image_is_never_under_counted(api, width, height, encode):
    block = image(api, width, height, encode)
    assert trim([user([block])], budget=10**6).tokens >= image_tokens(block)
