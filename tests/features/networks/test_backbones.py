import numpy as np
import pytest

torch = pytest.importorskip("torch")

from safetensors.torch import load_file  # noqa: E402
from torch import nn  # noqa: E402
from torchvision import models  # noqa: E402

from cvcf.features.networks import load_trunk  # noqa: E402
from cvcf.features.networks.weights import default_file  # noqa: E402


def hub_state(name):
    return load_file(default_file(name))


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
def test_resnet18_equals_torchvision(layer, library, patches, reference):
    model = models.resnet18()
    model.load_state_dict(hub_state("resnet18"))
    trunk = load_trunk("resnet18", layer)
    assert (trunk.stride, trunk.offset) == (2**layer, 0)
    for batch in (patches, patches[:1, :1, :1], patches[:, :1, :40], patches[:, :33, :2]):
        assert_matches(trunk, reference(resnet_prefixes(model)[layer], batch), batch)


@pytest.mark.parametrize("name", ["resnet34", "resnet50", "resnext50_32x4d"])
def test_other_resnets_from_a_file_equal_torchvision(name, library, patches, reference, tmp_path):
    torch.manual_seed(0)
    model = models.get_model(name)
    model(torch.randn(2, 3, 64, 64))  # Moves the batch-norm statistics off 0 and 1.
    torch.save(model.state_dict(), tmp_path / "weights.pth")
    trunk = load_trunk(name, 4, weights=tmp_path / "weights.pth")
    assert_matches(trunk, reference(resnet_prefixes(model)[4], patches), patches)


def torchvision_mobilenet(name):
    """torchvision's model with the hub's weights, which come in the same order under other names."""
    model = models.get_model(name)
    state = hub_state(name)
    parts = ["conv_pw", "bn1", "conv_dw", "bn2", "se.conv_reduce", "se.conv_expand", "conv_pwl", "bn3"]
    first_block = ["conv_dw", "bn1", "se.conv_reduce", "se.conv_expand", "conv_pw", "bn2"]
    owners = ["conv_stem", "bn1"]
    for block in sorted({key[:10] for key in state if key.startswith("blocks")}):
        names = first_block if block == "blocks.0.0" else ["conv", *parts]
        owners += [f"{block}.{part}" for part in names if f"{block}.{part}.weight" in state]
    owners += ["conv_head", "bn2"] if name == "mobilenet_v2" else []
    layers = [layer for layer in model.features.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    for layer, owner in zip(layers, owners, strict=True):
        layer.load_state_dict({key: state[f"{owner}.{key}"] for key in layer.state_dict()})
        layer.eps = 1e-5
    return model


@pytest.mark.parametrize(
    ("name", "channels"),
    [
        ("mobilenet_v3_small", [16, 72, 96, 288, 576]),
        ("mobilenet_v3_large", [64, 72, 240, 672, 960]),
        ("mobilenet_v2", [96, 144, 192, 576, 1280]),
    ],
)
def test_mobilenets_equal_torchvision(name, channels, patches, reference):
    model = torchvision_mobilenet(name)
    for layer, count in enumerate(channels, 1):
        trunk, module = load_trunk(name, layer), load_trunk(model, layer)
        assert (trunk.channels, trunk.stride, trunk.offset) == (count, 2**layer, 0)
        for batch in (patches, patches[:1, :1, :1], patches[:, :35, :2]):
            assert_matches(trunk, module(batch), batch)
    assert_matches(trunk, reference(model.features, patches), patches)
