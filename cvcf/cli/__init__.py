"""The `cvcf` command."""

import os
import sys

# Our matrices are too small to share out, and idle BLAS threads spin on cores that decoding and encoding
# need. It is read when NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import cv2
import typer

from cvcf.cli import demo, eval, track, vot, warmup

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command()(track.track)
app.command()(demo.demo)
app.command("eval")(eval.evaluate)
app.command()(warmup.warmup)
app.add_typer(vot.app, name="vot")


@app.callback()
def _describe() -> None:
    """Track objects in video with correlation filters."""


def main() -> None:
    """Run the command line. A fault in the input ends it with one line on stderr and status 1."""
    _quieten_opencv()
    try:
        app(prog_name="cvcf")
    except (ValueError, OSError, ImportError) as error:
        print(f"Error: {_one_line(error)}", file=sys.stderr)
        sys.exit(1)


def _quieten_opencv() -> None:
    """Our errors name the cause; OpenCV and FFmpeg would bury it. Their own variables bring them back."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if "OPENCV_LOG_LEVEL" not in os.environ:
        cv2.utils.logging.setLogLevel(0)


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())
