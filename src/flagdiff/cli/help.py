"""Help in a user's terms: whole summaries, and arguments without their Python types."""

import re
from typing import Any

from typer.core import TyperArgument, TyperGroup


class _Argument(TyperArgument):
    def get_help_record(self, ctx: Any) -> tuple[str, str] | None:
        record = super().get_help_record(ctx)
        return record and (record[0].partition(" <")[0], record[1])

    def get_usage_pieces(self, ctx: Any) -> list[str]:
        return [re.sub("[{}]", "", piece) for piece in super().get_usage_pieces(ctx)]


class Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _mend(self)


def _mend(group: TyperGroup) -> None:
    for command in group.commands.values():
        command.short_help = re.split(r"(?<=\.)\s", command.help or "", maxsplit=1)[0]
        for parameter in command.params:
            if isinstance(parameter, TyperArgument):
                parameter.__class__ = _Argument  # Typer has no setting for the class of an argument
        if isinstance(command, TyperGroup):
            _mend(command)
