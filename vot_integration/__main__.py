"""Serve a tracker over TraX on standard input and output. The VOT toolkit runs this command."""

import argparse
import sys
from pathlib import Path

from vot_integration.pipe import reserve_pipe
lazy from cvcf.assignments import parse_settings
lazy from cvcf.evaluation import TrackerSpec
lazy from vot_integration.server import serve
lazy from vot_integration.targets import Targets


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m vot_integration", description=__doc__)
    parser.add_argument("tracker", help="a name such as fast or cv2.KCF")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE", help="a setting; repeat for more")
    parser.add_argument("--models", type=Path, help="the folder of model files for cv2.Vit and cv2.Nano")
    arguments = parser.parse_args()

    def load() -> Targets:
        return Targets(TrackerSpec(arguments.tracker, parse_settings(arguments.set), models=arguments.models))

    pass_on_output = reserve_pipe()  # Before any library is imported: some print as they load.
    return serve(arguments.tracker, load, pass_on_output)


if __name__ == "__main__":
    sys.exit(main())
