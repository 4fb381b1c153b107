import numpy as np
import pytest


@pytest.fixture(params=["ncnn", "torch"])
def library(request, monkeypatch):
    """Runs a test on each library's engines."""
    pytest.importorskip(request.param)
    monkeypatch.setenv("CVCF_ENGINE", request.param)
    return request.param


@pytest.fixture(scope="session")
def patches():
    """Two noisy BGR patches with an odd and an even side."""
    return np.random.default_rng(0).integers(0, 256, (2, 77, 96, 3), np.uint8)


@pytest.fixture(scope="session")
def reference():
    """Runs a plain torch module on BGR patches as torchvision's documentation says to."""
    torch = pytest.importorskip("torch")
    from torchvision.transforms.functional import normalize

    def activations(module, patches):
        rgb = torch.tensor(patches[..., ::-1].copy()).permute(0, 3, 1, 2) / 255
        with torch.no_grad():
            output = module.eval()(normalize(rgb, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
        return output.permute(0, 2, 3, 1).numpy()

    return activations
