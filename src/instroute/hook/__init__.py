"""`instroute-hook`: what a coding agent runs on every event. Whatever happens, it does not block the prompt."""

import gc
import os
import sys

_MAX_SECONDS = 28
USAGE = """\
usage: instroute-hook --host NAME [--library DIR]

Reads a coding agent's event on stdin and prints the instructions for it.
`instroute init` registers it; `instroute route PROMPT` shows what a prompt would bring.
"""


def main() -> None:
    gc.disable()  # the process is about to end anyway
    try:
        _limit_time()
        from instroute.events import OFF_VALUES

        options = _parse_options(sys.argv[1:])
        if "--host" not in options:
            print(USAGE, end="", file=sys.stderr)
        elif os.environ.get("INSTROUTE", "").lower() not in OFF_VALUES:
            from instroute.hook.run import run

            run(options["--host"], options.get("--library"))
    except BaseException as error:
        from instroute.storage.error_log import unexpected_fault

        print(f"instroute: {unexpected_fault('the hook', error)}", file=sys.stderr)
    finally:
        os._exit(0)  # tearing the interpreter down would add a tenth to the hook's time


def _limit_time() -> None:
    """End the process at the time limit, even inside C code. A host would wait up to ten minutes."""
    if sys.platform == "win32":
        import _thread
        import faulthandler

        # faulthandler can crash on frames that are changing, so it is only for a loop in C, which holds up the thread.
        _thread.start_new_thread(_exit_after, (_MAX_SECONDS - 1,))
        faulthandler.dump_traceback_later(_MAX_SECONDS, exit=True, file=os.open(os.devnull, os.O_WRONLY))
    else:
        # `signal` brings `enum`, and a thread is slow to start. Python itself loads the private half, while it has one.
        signal = sys.modules.get("_signal") or __import__("signal")
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_MAX_SECONDS)


def _exit_after(seconds: float) -> None:
    import time

    time.sleep(seconds)
    os._exit(0)


def _parse_options(arguments: list[str]) -> dict[str, str]:
    """Parse by hand: argparse is slow to import, and its errors exit with 2, which would block the prompt."""
    parts = []
    for argument in arguments:
        if argument.startswith("--"):
            parts += argument.split("=", 1)
        else:
            parts.append(argument)
    return dict(zip(parts[::2], parts[1::2], strict=False))
