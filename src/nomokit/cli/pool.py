"""`nomokit pool`."""

from typing import Any

from nomokit.cli.running import Findings, run_task


def pool(*studies: str, out: str, **options: Any) -> Findings:
    """Pool validation studies in a meta-analysis.

    Parameters
    ----------
    studies
        Tables with the columns study and auc, or results folders from validate.
    out
        The results folder.
    """
    return run_task("pool", out, studies=studies, **options)
