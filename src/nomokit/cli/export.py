"""`nomokit export`."""


def export(model: str, /, *, out: str) -> None:
    """Write a model as a calculator, a workbook, a SQL expression or an equation.

    Parameters
    ----------
    model
        A model file, or the name of a published model.
    out
        The file to write. Its ending chooses the form: .html, .xlsx, .sql or .txt.
    """
    from nomokit.api.export import export as write_export
    from nomokit.cli.summary import print_summary

    print_summary(f"Wrote {write_export(model, out)}", ())
