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


@pytest.fixture
def peers(monkeypatch):
    """The folder that CVCF_PEERS names, in which the box refiner's file is then found."""
    if not os.environ.get("CVCF_PEERS"):
        pytest.skip("CVCF_PEERS does not name a folder with VitTrack's model file")
    folder = Path(os.environ["CVCF_PEERS"]).resolve()
    monkeypatch.setenv("CVCF_MODELS", str(folder))
    return folder


@pytest.fixture(params=["fast", "kcf", "dcf", "srdcf", "deepdcf", "deepsrdcf", "fusion", "precise"])
def name(request):
    """Each tracker's name."""
    if request.param == "precise":
        request.getfixturevalue("peers")
    return request.param


def pytest_runtest_setup(item):
    if item.get_closest_marker("contrib") and not hasattr(cv2, "TrackerKCF_create"):
        pytest.skip("this OpenCV has no contrib trackers")
