import json

import pytest
from click.testing import CliRunner
from support import write

from instroute import Router
from instroute.cli.route import command


def router_with(project, **keys):
    front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
    return Router(write(project / ".instroute", {"instructions/rule.md": f"---\n{front}---\nTake care.\n"}))


@pytest.mark.parametrize(
    ("keyword", "prompt"),
    [
        ("deploy", "please deplyo it"),
        ("deploy", "please dploy it"),
        ("deploy", "please deplloy it"),
        ("deploy", "please depkoy it"),
        ("deploy", "please edploy it"),
        ("deploy", "Deplyo it"),
        ("deploy", "we are deplyoing it"),
        ("commit", "before commiting this"),
        ("test", "add a tset"),
        ("migration", "write a nigration"),
        ("pull request", "open the pull reqeust"),
        ("delete branch", "delte this brnach"),
        ("deploy", "word " * 5000 + "then deplyo it"),
        ("résumé", "update my resume"),
        ("resume", "update my RÉSUMÉ"),
        ("contraseña", "contrasena"),
        ("ёлка", "елка"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_typo_or_a_missing_accent_fires_the_keyword(project, keyword, prompt):
    assert router_with(project, keywords=[keyword]).route(prompt).keywords == {"rule": [keyword]}


@pytest.mark.parametrize(
    ("keyword", "prompt"),
    [
        ("testing", "a wine tasting"),
        ("rebase", "ask for a rebate"),
        ("project", "mon projet"),
        ("deploy", "I deplore it"),
        ("commit", "the comet is bright"),
        ("react", "move to preact"),
        ("deploy", "ask Deploi about it"),
        ("prisma", "ask Prismo about it"),
        ("deploy", "call deplyo_now or app.deplyo or deplyoNow or --deplyo"),
        ("deploy", "run `make deplyo now`"),
        ("deploy", "install acme-deplyo"),
        ("deploy", "set DEPLYO"),
        ("かき", "かぎ"),
        ("мой", "мои"),
        ("कल", "काल"),
        ("ป่า", "ป้า"),
    ],
)
def test_another_word_a_name_or_an_identifier_is_not_corrected_into_a_keyword(project, keyword, prompt):
    assert router_with(project, keywords=[keyword]).route(prompt).keywords == {}


def test_a_typo_finds_a_file_by_its_text(project):
    router = router_with(project, description="Rotating the certificates of the cluster")
    assert router.route("rotaet the certifcates").names == ["rule"]


def test_a_misspelt_exclude_word_vetoes(project):
    router = router_with(project, keywords=["deploy"], exclude=["staging"])
    assert router.route("deploy to production").names == ["rule"]
    assert router.route("deploy to stagnig").names == []


def test_a_pattern_sees_the_prompt_as_it_was_typed(project):
    router = router_with(project, patterns=["deplyo"], description="How to deploy")
    assert router.route("deplyo it").keywords == {"rule": ["deplyo"]}


def test_explain_shows_what_was_respelt(project):
    router_with(project, keywords=["deploy"])
    assert "respelt: deplyo as deploy" in CliRunner().invoke(command, ["--explain", "deplyo it"]).output
    report = json.loads(CliRunner().invoke(command, ["--explain", "--json", "deplyo it"]).output)
    assert report["candidates"][0]["respelt"] == {"deplyo": "deploy"}
