"""The read_once plugin answers a repeated read with one line, or with a diff."""

from instroute import Decline, Event, On, Session, hookimpl

instroute_opt_in = True  # it stores copies of the files that are read

_MIN_BYTES = 1000


@hookimpl
def instroute_subscribe() -> list[On]:
    return [
        On("after_tool", "read", _MIN_BYTES),
        On("before_tool", "write"),
        On("tool_failed", "edit"),
    ]


@hookimpl
def instroute_event(event: Event, session: Session) -> Decline | None:
    from instroute.plugins.read_once.rereads import contains_notice

    tool = event.tool
    if tool is None or event.kind == "after_tool":
        return None
    if tool.content and contains_notice(tool.content):
        return Decline("This content has a notice from instroute, not the file's text. Read the file again first.")
    # After a failed edit or a rewrite, the model needs the real text, so forget the earlier read.
    for path in tool.paths:
        session.state.pop(path, None)
    return None


@hookimpl(trylast=True)  # so that it never mistakes another plugin's answer for the file's text
def instroute_tool_result(event: Event, session: Session) -> str | None:
    from instroute.plugins.read_once.rereads import answer_read

    tool = event.tool
    if tool is None or not tool.paths:
        return None
    return answer_read(event, session, tool)
