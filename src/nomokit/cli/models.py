"""nomokit models"""

from pathlib import Path


def models(
    name: str | None = None, /, *, template: str | None = None, out: Path | None = None
) -> None:
    """List the built-in models, show or check one, or give a template for typing one in.

    Parameters
    ----------
    name
        A built-in model or a model file to show.
    template
        The template to copy, such as odds-ratios or nomogram; or a built-in model's name.
    out
        Save the template as this new file, such as my-model.toml.
    """
    from nomokit.api.models import models as run
    from nomokit.cli.summary import print_summary
    from nomokit.output.document.structure import Table
    from nomokit.published.catalogue import template_summaries

    found = run(name, template=template, out=out)
    if out is not None:
        print_summary(f"Saved {out}", (), [f"Fill it in, then check it: nomokit models {out}"])
    elif isinstance(found, str) and template is not None:
        print(found, end="")
    elif isinstance(found, str):
        title, *lines = found.splitlines()
        print_summary(title, (), lines)
    else:
        rows = found[["name", "outcome", "columns", "gives"]].to_numpy().tolist()
        table = Table("", ["Name", "Outcome", "Columns", "Gives"], rows, text_columns=4)
        print_summary("Built-in models (nomokit models NAME)", (), table=table)
        kinds = list(template_summaries().items())
        table = Table("", ["Name", "For"], kinds, text_columns=2)
        print_summary("Templates (nomokit models --template NAME --out FILE.toml)", (), table=table)
