"""Serve a tracker over TraX on standard input and output. The VOT toolkit runs this command."""

import argparse
import sys
import traceback
from pathlib import Path

from vot_integration.pipe import reserve_pipe
lazy from cvcf.assignments import parse_settings
lazy from cvcf.evaluation import TrackerSpec
lazy from vot_integration.server import serve
lazy from vot_integration.targets import Targets


def main() -> int:
    """Run the server, and return its exit status."""
    parser = argparse.ArgumentParser(prog="python -m vot_integration", description=__doc__)
    parser.add_argument("tracker", help="such as fast, cv2.KCF or my_module.MyTracker")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE", help="a setting; repeat for more")
    parser.add_argument("--models", type=Path, help="the folder of model files for cv2.Vit and cv2.Nano")
    parser.add_argument("--path", help="the folder that my_module is imported from")
    parser.add_argument(
        "--empty-when-lost", action="store_true", help="answer a loss with an empty region, as VOTS expects"
    )
    arguments = parser.parse_args()
    if arguments.path:
        sys.path.insert(0, arguments.path)

    def load() -> Targets:
        spec = TrackerSpec(arguments.tracker, parse_settings(arguments.set), models=arguments.models)
        return Targets(spec, empty_when_lost=arguments.empty_when_lost)

    pass_on_output = reserve_pipe()  # Before any library is imported: some print as they load.
    try:
        return serve(arguments.tracker, load, pass_on_output)
    except Exception as error:  # TraX itself is missing or broken, so only the log can tell.
        if isinstance(error, ImportError) and error.name == "trax":
            print("The server needs the package vot-trax: pip install vot-trax")
        else:
            traceback.print_exc()
        pass_on_output()
        return 1


if __name__ == "__main__":
    sys.exit(main())
