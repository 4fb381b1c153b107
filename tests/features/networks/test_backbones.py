import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402
from torchvision import models  # noqa: E402

from cvcf.features.networks import load_trunk  # noqa: E402
from cvcf.features.networks.weights import hub_file, read_state  # noqa: E402


def resnet_prefixes(model):
    stem = [model.conv1, model.bn1, model.relu]
    stages = [model.layer1, model.layer2, model.layer3, model.layer4]
    deeper = [nn.Sequential(*stem, model.maxpool, *stages[:count]) for count in range(1, 5)]
    return [nn.Identity(), nn.Sequential(*stem), *deeper]


def assert_matches(trunk, expected, patches):
    found = trunk(patches)
    assert found.dtype == np.float32 and found.flags.c_contiguous
    assert found.shape == (len(patches), *map(trunk.output_size, patches.shape[1:3]), trunk.channels)
    np.testing.assert_allclose(found, expected, atol=2e-4 * np.abs(expected).max())


@pytest.mark.parametrize("layer", range(6))
def test_resnet18_equals_torchvision(layer, patches, reference):
    model = models.resnet18()
    model.load_state_dict(read_state(hub_file("resnet18")))
    trunk = load_trunk("resnet18", layer)
    assert (trunk.stride, trunk.offset) == (2**layer, 0)
    for batch in (patches, patches[:1, :1, :1], patches[:, :1, :40], patches[:, :33, :2]):
        assert_matches(trunk, reference(resnet_prefixes(model)[layer], batch), batch)


@pytest.mark.parametrize("name", ["resnet34", "resnet50", "resnext50_32x4d"])
def test_other_resnets_from_a_file_equal_torchvision(name, patches, reference, tmp_path):
    torch.manual_seed(0)
    model = models.get_model(name)
    model(torch.randn(2, 3, 64, 64))  # Moves the batch-norm statistics off 0 and 1.
    torch.save(model.state_dict(), tmp_path / "weights.pth")
    trunk = load_trunk(name, 4, weights=tmp_path / "weights.pth")
    assert_matches(trunk, reference(resnet_prefixes(model)[4], patches), patches)
