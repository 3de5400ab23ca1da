"""A fork's transcript starts with a copy of its parent's, which was paid for only once."""

from instroute.hosts.recordings import Call, HostText, Recording, Request, Step


def without_copies(recording: Recording, counted: set[str]) -> Recording:
    """Keep only the sizes of the requests whose ids are in `counted`, and of their calls. Add the others' ids."""
    steps: list[Step] = []
    is_copy = False
    for step in recording.steps:
        if isinstance(step, Request):
            is_copy = step.id in counted
        if is_copy and isinstance(step, Request):
            steps.append(HostText(step.reply_tokens))
        elif is_copy and isinstance(step, Call):
            steps.append(HostText(step.input_tokens + step.result_tokens))
        else:
            steps.append(step)
    counted.update(step.id for step in steps if isinstance(step, Request) and step.id)
    return recording._replace(steps=steps)
