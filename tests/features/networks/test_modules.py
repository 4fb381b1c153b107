import copy

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402
from torch.nn import functional  # noqa: E402
from torchvision import models  # noqa: E402

from cvcf.features.networks import load_trunk  # noqa: E402


class Functional(nn.Module):
    """Has functional activations, control flow, and a head for another input size."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv2d(3, 4, 5, 2), nn.Conv2d(4, 6, 3, padding="same")
        self.norm, self.head = nn.BatchNorm2d(4), nn.Linear(10, 2)

    def stem(self, x):
        assert x.shape[1] == 3
        return functional.relu(self.norm(self.first(x)))

    def body(self, x):
        return self.second(functional.max_pool2d(self.stem(x), 3, 2, ceil_mode=True)).tanh()

    def forward(self, x):
        return self.head(self.body(x).flatten(1))


def test_a_module_is_cut_at_its_activations_and_left_alone(patches, reference):
    module = Functional()
    before = copy.deepcopy(module)
    for layer, part in ((1, "stem"), (2, "body")):
        plain = copy.deepcopy(module)
        plain.forward = getattr(plain, part)
        np.testing.assert_allclose(load_trunk(module, layer)(patches), reference(plain, patches), atol=1e-5)
    assert module.training and module.first.weight.requires_grad
    torch.testing.assert_close(module.state_dict(), before.state_dict(), rtol=0, atol=0)
    with pytest.raises(ValueError, match="no feature map at stride 8"):
        load_trunk(module, 3)
    with pytest.raises(ValueError, match="by name"):
        load_trunk(module, weights=__file__)


def test_a_module_is_shared_until_its_weights_change(patches):
    module = Functional()
    first = load_trunk(module)
    before = first(patches)
    assert load_trunk(module) is first
    module.first.bias.data += 1
    assert load_trunk(module)(patches).mean() > before.mean()
    np.testing.assert_array_equal(first(patches), before)


def test_a_resnet_module_is_counted_like_the_named_network(patches, tmp_path):
    model = models.resnet50()
    torch.save(model.state_dict(), tmp_path / "weights.pth")
    for layer in (0, 1, 3):
        named = load_trunk("resnet50", layer, weights=tmp_path / "weights.pth")(patches)
        np.testing.assert_allclose(load_trunk(model, layer)(patches), named, atol=1e-4 * named.max())


def test_geometry_of_random_chains_agrees_with_gradients():
    random = np.random.default_rng(0)
    for _ in range(20):
        size, pool = random.integers(2, 6, 2).tolist()
        module = nn.Sequential(
            nn.ZeroPad2d(random.integers(3, size=2).tolist() * 2),
            nn.Conv2d(3, 1, size, 2, int(random.integers(size)), int(random.integers(1, 3))),
            nn.AvgPool2d(pool, 2, int(random.integers(pool // 2 + 1)), ceil_mode=bool(random.integers(2))),
            nn.Softplus(),
        )
        trunk = load_trunk(module, 2)
        for side in range(57, 61):
            image = torch.zeros(1, 3, side, side, requires_grad=True)
            output = module(image)
            assert trunk.output_size(side) == output.shape[2]
        output[0, 0, 6, 6].backward()
        seen = image.grad.abs().sum((0, 1, 2)).nonzero().ravel()
        assert (seen[0] + seen[-1]) / 2 == trunk.offset + 6 * trunk.stride


@pytest.mark.parametrize(
    ("name", "layer", "end"), [("squeezenet1_1", 3, 8), ("mobilenet_v3_small", 5, 13), ("densenet121", 1, 3)]
)
def test_torchvision_networks_load_from_a_file(name, layer, end, patches, reference, tmp_path):
    model = models.get_model(name, num_classes=7)
    model(torch.randn(2, 3, 64, 64))
    state = {key.replace(".norm1.", ".norm.1."): value for key, value in model.state_dict().items()}
    torch.save(state, tmp_path / "weights.pth")
    generator = torch.get_rng_state()
    found = load_trunk(name, layer, weights=tmp_path / "weights.pth")(patches)
    assert torch.equal(torch.get_rng_state(), generator)
    expected = reference(model.features[:end], patches)
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())
