"""The VOT toolkit imports this through its `vot_experiment` entry point whenever it reads a stack."""

from vot import toolkit_version

FAULTY_RELEASES = ("0.8.1", "0.9.0")

if toolkit_version() in FAULTY_RELEASES:
    from vot_integration.repairs import provide_event_loop, repair_experiments

    repair_experiments()
    provide_event_loop()
