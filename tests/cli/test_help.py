"""Help is built from annotations, which each version of Python may keep differently."""

import pytest

from nomokit.cli.app import VERBS, run

COMMANDS = [verb.replace("_", "-") for verb in VERBS]


def test_help_lists_every_command(capsys):
    assert run(["--help"]) == 0
    assert set(COMMANDS) <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert run([command, "--help"]) == 0
    assert f"nomokit {command}" in capsys.readouterr().out


def test_help_shows_a_commands_own_options_and_those_it_inherits(capsys):
    assert run(["develop", "--help"]) == 0
    assert {"--select", "--event", "--sheet"} <= set(capsys.readouterr().out.split())
