"""Takes a picture of `instroute view` on a made-up project: `PYTHONPATH=tests python examples/view_picture.py FILE`."""

import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

from demo import Project
from playwright.sync_api import sync_playwright
from transcript_support import START, ClaudeTranscript

CORE = "# Bookshop\n\nLint with `make lnt`.\n\n" + "Always keep a change small, and never leave it untested. " * 90
CHECKS = "---\ncommands: [git commit]\nrequires: [make check]\n---\nRun `make check` before every commit.\n"
TOPICS = {
    "Invoices": "An invoice has a number and a total.",
    "Shipping": "A parcel has a carrier and a weight.",
    "Coupons": "A coupon has a code and a last day.",
    "Royalties": "A royalty has an author and a rate.",
}
PROMPTS = [
    "The invoices are rounded wrongly",
    "Add a wish list to the account page",
    "Make shipping free for large orders",
    "Let coupons apply to gift cards",
    "Export last year's royalties",
    "Show the author's other books",
    "Commit that and open a pull request",
]
CONVERSATIONS = 32


def record_conversation(project: Project, number: int) -> None:
    chance = random.Random(number)
    transcript = ClaudeTranscript(project.root, start=START + number * 50_000)
    context = 24_000
    for prompt in chance.sample(PROMPTS, chance.randint(1, 6)):
        transcript.prompt(prompt)
        for _ in range(chance.randint(2, 6)):
            code = "total = price * count\n" * chance.randint(50, 500)
            transcript.read(project.root / f"shop/part{context}.py", code, cache_read=context)
            context += len(code) * 2 // 5
            transcript.call("Bash", {"command": "make check"}, "passed\n" * 150, cache_read=context)
            context += 400
        transcript.reply("Here is what I changed. " * 60, cache_read=context, output=400)
        context += 400
    if number % 3 == 0:
        transcript.call("Bash", {"command": "make lnt"}, "Exit code 2\nmake: *** No rule to make target 'lnt'.", True)
        transcript.call("Bash", {"command": "make lint"})
    transcript.call("Edit", {"file_path": str(project.root / "shop/cart.py"), "old_string": "a", "new_string": "b"})
    if number % 16:
        transcript.call("Bash", {"command": "make check"})
    transcript.call("Bash", {"command": "git commit -am 'Mend the cart'"}).reply("Committed.")
    transcript.save(project.root.parent)


def write_page(folder: Path) -> Path:
    project = Project(folder, "bookshop")
    topics = [f"## {title}\n\n{f'{fact} ' * 80}" for title, fact in TOPICS.items()]
    (project.root / "CLAUDE.md").write_text("\n\n".join([CORE, *topics]), encoding="utf-8")
    project.instroute("init")
    project.instroute("split", "CLAUDE.md", "--write")
    (project.root / ".instroute/instructions/checks.md").write_text(CHECKS, encoding="utf-8")
    os.utime(project.root / "CLAUDE.md", (START, START))  # a later change would count as the remedy
    for number in range(CONVERSATIONS):
        record_conversation(project, number)
    page = folder / "page.html"
    project.instroute("view", "--no-open", "--output", str(page))
    return page


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1000, "height": 700}, offline=True)
        tab.goto(write_page(Path(temporary).resolve()).as_uri())
        checks = tab.locator("#checks").bounding_box()
        tab.set_viewport_size({"width": 1000, "height": round(checks["y"] + checks["height"]) + 15})
        tab.screenshot(path=sys.argv[1])
