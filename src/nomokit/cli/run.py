"""`nomokit run`."""

from nomokit.cli.running import Findings, run_study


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

    file = open_study(study)
    return run_study(file.spec({}), out, file.digests, save_split)
