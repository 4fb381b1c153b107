"""Keeps the protocol's pipe clean.

The toolkit reads TraX messages from the tracker's stdout and stderr. An unfinished line there, such as a
progress bar, makes it wait for ever, and a byte beyond ASCII breaks its parser.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache
lazy import msvcrt

_PASSED_ON_BYTES = 8192


def reserve_pipe() -> Callable[[], None]:
    """Leave stdout to TraX and collect all other output, native code's too.

    Returns a function that sends the end of that output to the toolkit's log, as lines it can take.
    """
    os.environ.pop("TRAX_IN", None)  # TraX then reads stdin.
    if sys.platform == "win32":  # There it takes the system's handle, in hexadecimal.
        os.environ["TRAX_OUT"] = f"{msvcrt.get_osfhandle(_pipe()):x}"
    else:
        os.environ["TRAX_OUT"] = str(_pipe())
    collected = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  It lasts as long as the process.
    os.dup2(collected.fileno(), 1)
    os.dup2(collected.fileno(), 2)

    def pass_on() -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        collected.seek(max(collected.tell() - _PASSED_ON_BYTES, 0))
        lines = collected.readall().decode(errors="replace").splitlines()
        send("".join(f"| {plain_line(line)}\n" for line in lines))

    return pass_on


@cache
def _pipe() -> int:
    """What stdout was at the first call."""
    return os.dup(1)


def send(lines: str) -> None:
    """Write to the reserved pipe."""
    rest = lines.encode()
    while rest:
        rest = rest[os.write(_pipe(), rest) :]


def plain_line(text: str) -> str:
    """One line of ASCII that holds no start of a TraX message."""
    return " ".join(text.splitlines()).encode("ascii", "backslashreplace").decode().replace("@@", "@ @")
