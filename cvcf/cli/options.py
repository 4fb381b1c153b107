"""Options that several commands share."""

from typing import Annotated

import typer

TrackerOption = Annotated[str, typer.Option(metavar="NAME", help="Such as fast, kcf or fusion.")]
SettingsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A tracker setting. Repeat for more."),
]
