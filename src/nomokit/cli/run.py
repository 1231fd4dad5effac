"""`nomokit run`."""

from pathlib import Path

from nomokit.cli.running import Findings, run_study
from nomokit.errors import OutputError


def run(study: str, /, *, out: str, save_split: str | None = None) -> Findings:
    """Run a study file: a whole analysis, from the raw table to the report.

    Parameters
    ----------
    study
        A study file, or a results folder to repeat.
    out
        The folder for the results.
    save_split
        A CSV file, outside the results, to say which patients were held out. It needs --id.
    """
    from nomokit.api.run import open_study
    from nomokit.output.writing.receipts import is_ours, read_receipts

    file, folder = open_study(study), Path(out).expanduser()
    own = folder / "study.toml"
    replaces_it = own.exists() and any(map(Path(study).expanduser().samefile, (own, folder)))
    if replaces_it and not is_ours(folder, own.name, read_receipts(folder)):
        raise OutputError(
            f"The results would replace {own}, which holds your work. Give another --out.",
            code="output-is-input",
            option="out",
        )
    return run_study(file.spec({}), out, file.digests, save_split)
