import pytest

import nomokit as nk
from nomokit.cli.app import run


def test_the_result_holds_the_size_and_each_criterion():
    size = nk.sample_size(parameters=24, prevalence=0.174, cox_snell=0.288)
    assert (size.patients, size.events) == (662, 116)
    assert size.criteria.patients.tolist() == [623, 662, 221]
    assert "662 patients" in repr(size)
    assert "<table" in size._repr_html_()
    with pytest.raises(nk.OptionError, match="Did you mean 'prevalence'"):
        nk.sample_size(parameters=24, prevalance=0.174)


def test_the_command_states_the_size_and_its_assumptions(capsys):
    survival = "--parameters 25 --rate 0.065 --horizon 2 --follow-up 2.07"
    assert run(f"sample-size {survival} --cox-snell 0.051".split()) == 0
    assert "At least 4,286 patients, with about 577 events." in capsys.readouterr().out
    assert run(f"sample-size {survival}".split()) == 0
    assert "Riley's default when no R² or C is known" in capsys.readouterr().out
