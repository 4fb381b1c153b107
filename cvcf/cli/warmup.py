"""`cvcf warmup`."""

from typing import Annotated

import typer

lazy from cvcf._numeric.compiler.workers import warm_up


def warmup(
    portable: Annotated[
        bool, typer.Option("--portable", help="For an image that will run on other processors.")
    ] = False,
) -> None:
    """Compile now, so that no later start has to."""
    files = warm_up("cvcf", portable=portable)
    print(f"{len(files)} kernels are ready in {files[0].parent}")
