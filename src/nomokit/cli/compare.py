"""nomokit compare"""

from pathlib import Path


def compare(a: str, b: str, /, *, out: Path | None = None) -> None:
    """Find where two versions of one model disagree, such as its table and its drawing.

    Parameters
    ----------
    a
        A model file or a built-in model. Effects are shown on its scale.
    b
        The other version.
    out
        A folder for the report, figures and table.
    """
    from nomokit.api.compare import compare as run
    from nomokit.cli.summary import print_summary
    from nomokit.output.sections.compare import conclusions, gaps_table

    result = run(a, b)
    report = None if out is None else result.save(out)
    value = result.value
    print_summary(
        f"A is {a}; B is {b}", result.findings, conclusions(value), gaps_table(value), report
    )
