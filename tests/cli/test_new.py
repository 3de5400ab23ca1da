import pytest
from support import SYMLINKS, cli, write

from instroute import Router


def test_a_new_file_loads_and_routes_once_it_is_filled_in(library):
    assert cli("new", "backend/api-design.md").exit_code == 0
    assert cli("check").exit_code == 0
    path = library / "instructions/backend/api-design.md"
    path.write_text(path.read_text().replace("keywords: []", "keywords: [zebra]") + "API-RULE\n")
    assert ":\n\n# Api design\n\nAPI-RULE\n" in Router().route("zebra").text


@pytest.mark.parametrize(
    "name", ["git", "GIT.md", "other", "../x", ".hidden", "a//b", "", pytest.param("linked/x", marks=SYMLINKS)]
)
def test_a_name_that_is_taken_or_leads_elsewhere_changes_nothing(library, tmp_path, name):
    write(library, {"instructions/other.markdown": "OTHER"})
    if name == "linked/x":
        (library / "instructions/linked").symlink_to(tmp_path / "tmp")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.md")}
    assert cli("new", name).exit_code == 1
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.md")} == before
