"""`nomokit demo`."""

import os
import shlex
import subprocess

from nomokit.examples.demos import DEMOS, Step
from nomokit.wording import flag_of


def demo(name: str = "breast", /, *, out: str = "nomokit-demo") -> None:
    """Run a whole analysis on example data, and show the command that does it.

    Parameters
    ----------
    name
        breast (survival), wilms (binary), colposcopy (LASSO), prostate (updating) or
        renal (pooling).
    out
        The folder for the data and the results.
    """
    from nomokit.api.demo import demo_steps
    from nomokit.cli.app import dispatch

    steps = demo_steps(name, out)
    print(DEMOS[name].about)
    quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
    for words in map(_words, steps):
        print(f"\n{quote(['nomokit', *words])}\n", flush=True)
        dispatch(words)


def _words(step: Step) -> list[str]:
    words = [step.verb, *step.arguments]
    for option, value in step.options.items():
        for each in value if isinstance(value, tuple) else [value]:
            words += [flag_of(option), str(each)]
    return [*words, "--out", step.folder]
