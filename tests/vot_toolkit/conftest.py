import shutil

import numpy as np
import pytest


@pytest.fixture
def bag(data, tmp_path):
    """24 real frames with rotated boxes. Labels 8 and 9 are moved away, so that any tracker fails there."""
    folder = tmp_path / "données" / "bag"
    folder.mkdir(parents=True)
    for image in sorted((data / "vot/bag").glob("*.jpg"))[:24]:
        shutil.copyfile(image, folder / image.name)
    labels = np.loadtxt(data / "vot/bag/groundtruth.txt", delimiter=",")[:24]
    labels = np.round(labels * 4) / 4  # TraX carries four decimals of single precision.
    labels[8:10] = [0, 0, 9, 0, 9, 9, 0, 9]
    np.savetxt(folder / "groundtruth.txt", labels, "%g", ",")
    return folder
