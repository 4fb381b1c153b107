"""`cvcf demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cvcf.assignments import parse_settings
from cvcf.cli.options import SettingsOption
from cvcf.cli.progress import frame_progress
lazy from cvcf.demo import scene
lazy from cvcf.demo.comparison import compare
lazy from cvcf.evaluation import TrackerSpec
lazy from cvcf.models import DownloadError


def demo(
    tracker: Annotated[str | None, typer.Option(help="One tracker, in place of fast and fusion.")] = None,
    settings: SettingsOption = None,
    render: Annotated[Path, typer.Option(help="The video to write.")] = Path("cvcf-demo.mp4"),
) -> None:
    """Track a rendered scene beside OpenCV's KCF. Needs no data; without a connection, leaves fusion out."""
    trackers = [TrackerSpec(tracker or "fast", parse_settings(settings))]
    trackers[0].create()  # A bad setting is refused before any download.
    if tracker is None:
        try:
            (fusion := TrackerSpec("fusion", parse_settings(settings))).create()
            trackers.append(fusion)
        except DownloadError as error:
            print(f"fusion is left out: {error}", file=sys.stderr)
    try:
        (baseline := TrackerSpec("cv2.KCF")).create()
        trackers.append(baseline)
    except ImportError:
        print("cv2.KCF is left out: this OpenCV has no KCF (the contrib wheels do).", file=sys.stderr)
    with frame_progress(scene.FRAMES) as advance:
        results = compare(trackers, render, advance)

    width = max(len(label) for label in ("tracker", *(result.label for result in results)))
    print(f"A balloon doubles in size and passes behind a tree: {scene.FRAMES} frames.\n")
    print(f"{'tracker':{width}}  success AUC  frames lost  ms an update")
    for label, auc, lost, seconds in results:
        speed = f"{1000 * seconds:.2f}" if seconds else "-"
        print(f"{label:{width}}  {auc:11.3f}  {lost:11}  {speed:>12}")
    print(f"\nWrote {render}")
