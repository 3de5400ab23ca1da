import json

import pytest
from support import cli, write

from instroute.text.prices import Prices, describe_prices, show_dollars
from instroute.toolkit.prices import prices_in_use


def test_without_a_library_or_a_setting_the_defaults_hold(project):
    assert prices_in_use() == Prices()
    write(project, {".instroute/instructions/a.md": "A"})
    assert prices_in_use() == Prices()


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("prices: {input: 5}", (5, 6.25, 0.5, 25, 10)),
        ("prices: {input: 3, cache_write: 6, cache_read: 0.3, output: 15}", (3, 6, 0.3, 15, 6)),
        ("prices: {cache_write: 6, cache-write-1h: 9}", (4, 6, 0.2, 20, 9)),
        ("prices: {output: 30}", (4, 5, 0.2, 30, 8)),
        ("\ufeffprices:\r\n  input: 1\r\n  cache-write: 1\r\n  cache_read: .25\r\n", (1, 1, 0.25, 5, 1)),
    ],
)
def test_a_price_that_is_left_out_follows_from_the_others(library, config, expected):
    write(library, {"config.yaml": config})
    assert prices_in_use() == prices_in_use(library) == expected


def test_the_users_prices_replace_a_projects(library, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    write(library, {"config.yaml": "prices: {input: 9, output: 900}"})
    write(home, {"instroute/config.yaml": "prices: {input: 1}"})
    assert prices_in_use() == (1, 1.25, 0.1, 5, 2)


@pytest.mark.parametrize("bad", ["output: low", "output: -1", "output: 0", "output: .inf", "output: 3,75", "ouput: 1"])
def test_a_bad_price_is_told_with_its_line_and_costs_only_itself(library, bad):
    write(library, {"config.yaml": f"prices:\n  input: 1\n  {bad}\n"})
    result = cli("route", "commit")
    assert "config.yaml:3: " in result.stderr
    assert "such as 3.75" in result.stderr or 'Did you mean "output"' in result.stderr
    assert prices_in_use() == (1, 1.25, 0.1, 5, 2)


def test_audit_uses_and_states_the_prices(library, project):
    write(project, {"CLAUDE.md": "Be brief.\n", ".instroute/config.yaml": "prices: {cache_write: 8, cache_read: 2}"})
    audit = json.loads(cli("audit", "--json", "--requests", 3).stdout)
    assert audit["cost"]["cached"] == 3 * audit["tokens"]
    assert audit["cache_factors"] == {"write": 2, "read": 0.5}
    assert describe_prices(Prices(4, 8, 2, 20)) in " ".join(cli("audit").stdout.split())


def test_small_amounts_keep_two_figures():
    amounts = [0, 1234.5, -0.25, 0.0996, 0.042, 0.00001234]
    assert list(map(show_dollars, amounts)) == ["$0.00", "$1,234.50", "-$0.25", "$0.10", "$0.042", "$0.000012"]
