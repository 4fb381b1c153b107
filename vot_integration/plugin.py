"""The VOT toolkit imports this through its `vot_experiment` entry point whenever it reads a stack."""

import os

from vot import toolkit_version

from cvcf.models import models_folder

FAULTY_RELEASES = ("0.8.1", "0.9.0")

if folder := models_folder():  # Trackers inherit the variable, but start in a temporary folder.
    os.environ["CVCF_MODELS"] = str(folder)

if toolkit_version() in FAULTY_RELEASES:
    from vot_integration.repairs import provide_event_loop, repair_experiments

    repair_experiments()
    provide_event_loop()
