"""Remedies in a form to paste: the whole command again, or lines for the study file."""

from collections.abc import Iterator, Mapping, Sequence
from inspect import BoundArguments
from typing import Any

from nomokit.cli.options import flags_of
from nomokit.errors import NomokitError
from nomokit.problems import Problem, Remedy
from nomokit.shell import command_text
from nomokit.spec.file import plain
from nomokit.spec.flags import flag_words
from nomokit.spec.section import spelling_of
from nomokit.spec.study import keys_of, remedied

_MOST = 12


def quoted_command(words: Sequence[str]) -> str:
    return command_text(["nomokit", *words])


def remedy_lines(problems: Sequence[Problem], verb: str, given: BoundArguments) -> Iterator[str]:
    """Each remedy that this verb can take: its label, and then what to paste, indented."""
    remedies = {each.label: each for problem in problems for each in problem.remedies}
    for remedy in list(remedies.values())[:_MOST]:
        if verb == "run":
            yield from _for_file(remedy, given.arguments["study"])
        elif words := _command(remedy, verb, given):
            yield f"{remedy.label}:"
            yield from (f"  {line}" for line in quoted_command(words).split("\n"))


def _command(remedy: Remedy, verb: str, given: BoundArguments) -> list[str]:
    flags, parameters = flags_of(verb), given.signature.parameters
    if not all(key in parameters for key in (*remedy.sets, *remedy.adds)):
        return []
    words = [verb.replace("_", "-")]
    for key, value in remedied(given.arguments, remedy).items():
        if parameters[key].kind is not parameters[key].KEYWORD_ONLY:
            words += value if isinstance(value, tuple) else [value]
        else:
            words += flag_words(key, value, key in flags and spelling_of(flags[key]) == "repeated")
    return words


def _for_file(remedy: Remedy, study: str) -> Iterator[str]:
    import tomlkit

    from nomokit.api.run import open_study

    try:
        file = open_study(study)
    except NomokitError:
        return
    changed = [*remedy.sets, *remedy.adds]
    if not all(key in keys_of(file.task) for key in changed):
        return
    keys: Mapping[str, Any] = remedied(file.keys, remedy)
    yield f"{remedy.label}. At the top of the study file, in place of any such line:"
    for key in changed:
        line = tomlkit.dumps({key: plain(keys[key])}).strip() if key in keys else f"# delete {key}"
        yield f"  {line}"
