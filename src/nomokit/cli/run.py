"""`nomokit run`."""

from nomokit.cli.running import Findings, run_study


def run(study: str, /, *, out: str) -> Findings:
    """Run a study file: a whole analysis, from the raw table to the report.

    Parameters
    ----------
    study
        A study file, or a results folder to repeat.
    out
        The folder for the results.
    """
    from nomokit.api.run import open_study

    file = open_study(study)
    return run_study(file.spec({}), out, file.digests)
