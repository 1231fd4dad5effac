"""`nomokit demo`."""

from importlib import import_module

from nomokit.examples.demos import DEMOS, Step
from nomokit.wording import flag_of


def demo(name: str = "breast", /, *, out: str = "nomokit-demo") -> None:
    """Run a whole analysis on example data, and show the command that does it.

    Parameters
    ----------
    name
        breast (survival), wilms (binary), colposcopy (LASSO), prostate (updating),
        registry (a study file) or renal (pooling).
    out
        The folder for the data and the results.
    """
    from nomokit.api.demo import demo_steps
    from nomokit.cli.remedies import quoted_command

    steps = demo_steps(name, out)
    print(DEMOS[name].about)
    for step in steps:
        print(f"\n{quoted_command(_words(step))}\n", flush=True)
        command = getattr(import_module(f"nomokit.cli.{step.verb}"), step.verb)
        command(*step.arguments, out=step.folder, **step.options)


def _words(step: Step) -> list[str]:
    words = [step.verb, *step.arguments]
    for option, value in step.options.items():
        for each in value if isinstance(value, tuple) else [value]:
            words += [flag_of(option), str(each)]
    return [*words, "--out", step.folder]
