import os
from pathlib import Path

import cv2
import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real annotated video that CVCF_DATA names."""
    if not os.environ.get("CVCF_DATA"):
        pytest.skip("CVCF_DATA does not name a folder of annotated video")
    return Path(os.environ["CVCF_DATA"]).resolve()


@pytest.fixture(params=["fast", "kcf", "dcf", "srdcf", "deepdcf", "deepsrdcf", "fusion"])
def name(request):
    """Each tracker's name."""
    return request.param


def pytest_runtest_setup(item):
    if item.get_closest_marker("contrib") and not hasattr(cv2, "TrackerKCF_create"):
        pytest.skip("this OpenCV has no contrib trackers")
