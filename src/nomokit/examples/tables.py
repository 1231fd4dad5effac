"""The example tables by name: shipped files, and cohorts that are simulated when asked for."""

from collections.abc import Callable
from pathlib import Path

from pandas import DataFrame

from nomokit.errors import OptionError
from nomokit.examples import simulated
from nomokit.wording import listing, suggestion

FOLDER = Path(__file__).with_name("data")
_SIMULATED: dict[str, Callable[[], DataFrame]] = {
    "simulated-colposcopy": lambda: simulated.colposcopy(5854, 1),
    "simulated-clinic-a": lambda: simulated.colposcopy(472, 2, case_mix=0.2),
    "simulated-clinic-b": lambda: simulated.colposcopy(422, 3, logit_shift=-0.4),
    "simulated-endometrial": lambda: simulated.endometrial(1735, 1),
    "simulated-prostate": lambda: simulated.prostate(407, 1, missing=0.11, logit_shift=-0.6),
    "simulated-registry": lambda: simulated.registry(3000, 1),
    "simulated-renal": lambda: simulated.renal_competing(2000, 1),
}


def example_csv(name: str) -> str:
    """The text of an example table, named without its ending."""
    shipped = {path.stem: path for path in sorted(FOLDER.glob("*.csv"))}
    if name in shipped:
        return shipped[name].read_text(encoding="utf-8")
    if name in _SIMULATED:
        return _SIMULATED[name]().to_csv(index=False, lineterminator="\n")
    known = [*shipped, *_SIMULATED]
    raise OptionError(
        f"There is no example {name!r}.{suggestion(name, known)} Choose from {listing(known, 20)}.",
        code="unknown-example",
    )
