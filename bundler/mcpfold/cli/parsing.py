"""Turns a command's arguments into flags.

optparse starts 30 ms sooner than click, and unlike argparse it takes options and files in any order, `--`,
and values that begin with a dash.
"""

import optparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from mcpfold_lint.errors import suggestion

from ..errors import InputError

Flags = dict[str, Any]


class Option(NamedTuple):
    names: str
    help: str
    value: str = ""
    """How the help names its value. With none, it is a switch."""
    convert: Callable[[str], object] = str
    """Raises ValueError, saying what is expected."""
    default: object = None
    collects: str = ""
    """The flag that lists its values, if it repeats."""


class Command(NamedTuple):
    run: Callable[[list[str], Flags], int]
    """Its docstring is the help."""
    operands: str
    """`NAME`, `[NAME]` or `[NAME]...`."""
    options: Sequence[Option] = ()

    @property
    def paragraphs(self) -> list[str]:
        return [" ".join(part.split()) for part in (self.run.__doc__ or "").split("\n\n")]


def path_option(names: str, help: str, value: str = "FILE") -> Option:
    return Option(names, help, value, Path)


def number(kind: type[int] | type[float], least: float, most: float = float("inf")) -> Callable[[str], float]:
    def convert(written: str) -> float:
        try:
            if least <= kind(written) <= most:
                return kind(written)
        except ValueError:
            pass
        bounds = f"of at least {least}" if most == float("inf") else f"from {least} to {most}"
        raise ValueError(f"Give a {'whole ' * (kind is int)}number {bounds}.")

    return convert


def one_of(choices: Sequence[str]) -> Callable[[str], str]:
    def convert(written: str) -> str:
        if written not in choices:
            raise ValueError(suggestion(written, choices))
        return written

    return convert


class _Parser(optparse.OptionParser):
    def error(self, msg: str) -> NoReturn:
        raise InputError(msg, hint=f"See {self.prog} --help.")

    def add(self, option: Option) -> None:
        def take(added: optparse.Option, name: str, written: str, parser: optparse.OptionParser) -> None:
            try:
                value = option.convert(written)
            except ValueError as error:
                raise InputError(f"{name} cannot be {written}", hint=str(error)) from None
            flags = vars(parser.values)
            flags[str(added.dest)] = (*flags[option.collects], value) if option.collects else value

        settings: dict[str, Any] = {"action": "store_true", "default": False}
        if option.value:
            settings = {"action": "callback", "callback": take, "type": "string", "metavar": option.value}
            settings["default"] = () if option.collects else option.default
        names = option.names.split()
        flag = option.collects or names[-1][2:].replace("-", "_")
        self.add_option(*names, dest=flag, help=option.help + " Repeats." * bool(option.collects), **settings)


def parse(name: str, command: Command, arguments: list[str]) -> tuple[list[str], Flags]:
    """The operands and the flags. `--help` prints, and raises SystemExit."""
    parser = _Parser(f"%prog [OPTIONS] {command.operands}", prog=f"mcpfold {name}")
    parser.set_description(" ".join(command.paragraphs))
    for option in command.options:
        parser.add(option)
    flags, operands = parser.parse_args(arguments)
    if not operands and not command.operands.startswith("["):
        parser.error(f"{command.operands} is missing")
    if operands[1:] and not command.operands.endswith("..."):
        parser.error(f"{operands[1]} is one argument too many")
    return operands, vars(flags)
