"""`nomokit pool`."""

from typing import Any

from nomokit.cli.options import takes
from nomokit.spec.pooling import PoolOptions


@takes(PoolOptions)
def pool(*studies: str, out: str, **options: Any) -> None:
    """Pool validation studies in a meta-analysis.

    Parameters
    ----------
    studies
        Tables with the columns study and auc, or results folders from validate.
    out
        The results folder.
    """
    from nomokit.api.pool import pool as pool_studies
    from nomokit.cli.summary import print_summary
    from nomokit.output.sections.pool.report import TITLE, overview
    from nomokit.output.sections.pool.tables import pooled_table

    result = pool_studies(*studies, **options)
    report = result.save(out)
    print_summary(
        TITLE, result.findings, [overview(result.value)], pooled_table(result.value), report
    )
