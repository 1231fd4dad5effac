import pytest
from tables import patients, with_cells

import nomokit as nk
from nomokit.cli.app import run

TABLE = patients(
    id=[f"secret-{row}" for row in range(120)],
    seen=["25/03/2020", "01/02/2019"],
    blank=[None],
    stage=["II", "I", None],
)
TABLE = with_cells(with_cells(TABLE, "psa", {3: "<0.1", 4: "NA"}), "age", {0: 999})


def test_each_column_is_described():
    table = nk.inspect(TABLE).table.set_index("column")
    assert table.loc[["age", "psa", "stage", "id", "seen", "blank"], "read_as"].tolist() == [
        *("number", "unusable", "category", "identifier", "dates", "empty")
    ]
    assert table.loc[["psa", "stage", "blank"], "missing"].tolist() == [1, 40, 120]
    assert table.loc["stage", "values"] == "I (40) and II (40)"
    assert table.loc["seen", "values"] == "2019-02-01 to 2020-03-25"


def test_the_command_prints_what_would_stop_a_run_and_succeeds(tmp_path, capsys):
    TABLE.to_csv(tmp_path / "audit.csv", index=False)
    assert run(["inspect", str(tmp_path / "audit.csv")]) == 0
    printed = capsys.readouterr().out
    for text in ("audit: 120 rows, 9 columns", "row 5 holds '<0.1'", "holds 999", "40 (33.3%)"):
        assert text in printed
    assert "secret" not in printed


def test_the_result_shows_and_saves_itself(tmp_path):
    found = nk.inspect(TABLE, missing_codes=999)
    assert "Warning: Column 'psa'" in repr(found)
    assert [finding.serious for finding in found.findings][:2] == [True, False]
    assert "&lt;0.1" in found.save(tmp_path / "out").read_text(encoding="utf-8")


def test_an_option_of_another_verb_stops():
    with pytest.raises(nk.OptionError, match="no option 'event'"):
        nk.inspect(TABLE, event=1)
