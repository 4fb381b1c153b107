import dataclasses
import inspect
import math
import pydoc
import re
from pathlib import Path

import cv2
import pytest

import cvcf
from cvcf.assignments import parse_settings
from cvcf.features.base import Feature
from cvcf.tracking.tracker import preset
from tests.scenes import drifting, follow, overlap

FRAMES, BOXES = drifting(6)
SPELLINGS = {"kcf": "KCF", "dcf": "DCF", "srdcf": "SRDCF", "deepdcf": "DeepDCF", "deepsrdcf": "DeepSRDCF"}


def test_opencvs_spellings_make_the_named_tracker(name):
    spelling = "Tracker" + SPELLINGS.get(name, name.title())
    kind = getattr(cvcf, spelling)
    for tracker in (kind.create(), getattr(cvcf, spelling + "_create")()):
        assert isinstance(tracker, kind) and isinstance(tracker, cvcf.Tracker)
        assert tracker.settings == cvcf.create(name).settings


@pytest.mark.parametrize("module", [cvcf, cv2])
def test_kcf_params_count_by_their_ratio_to_opencvs_defaults(module):
    if not hasattr(module, "TrackerKCF_Params"):
        pytest.skip("this OpenCV has no KCF")
    params, usual = module.TrackerKCF_Params(), cvcf.create("kcf").settings
    for field in dataclasses.fields(cvcf.TrackerKCF.Params):
        assert getattr(params, field.name) == pytest.approx(field.default)
    assert cvcf.TrackerKCF_create(params).settings == usual == cvcf.TrackerKCF_create(None).settings
    params.interp_factor, params.detect_thresh, params.desc_pca = 0.15, 0, cvcf.TrackerKCF_GRAY
    changed = cvcf.TrackerKCF.create(parameters=params).settings
    assert changed.main.filter.learning_rate == pytest.approx(2 * usual.main.filter.learning_rate)
    assert (changed.loss_threshold, changed.colour_weight, len(changed.main.features)) == (0, 0, 1)


def test_misspelt_params_are_errors():
    with pytest.raises(AttributeError):
        cvcf.TrackerKCF_Params().detect_treshold = 0.3
    with pytest.raises(TypeError, match="TrackerKCF_Params"):
        cvcf.TrackerKCF_create({"sigma": 0.2})


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("csrt", {}, "one of fast, kcf"),
        ("fast", {"lerning_rate": 0.1}, "did you mean 'learning_rate'"),
        ("fast", {"kernel": "linear"}, "no setting 'kernel'"),
        ("fast", {"learning_rate": math.nan}, "learning_rate must be a number from 0 to 1"),
        ("fast", {"padding": "4"}, "padding must be a number"),
        ("fast", {"features": "sift"}, "features must be one of"),
        ("fast", {"features": []}, "at least one"),
        ("fast", {"penalty_edge": 0.01}, "below penalty_floor"),
        ("fast", {"features": "intensity", "cell": 1, "patch_size": 512}, "at most 256 cells"),
        ("kcf", {"templates": 1.5}, "templates must be an integer"),
        ("kcf", {"kernel": "rbf"}, "gaussian, linear, polynomial"),
        ("kcf", {"scales": 4}, "odd"),
    ],
)
def test_a_bad_setting_is_named_at_creation(name, settings, message):
    with pytest.raises(ValueError, match=message):
        cvcf.create(name, **settings)


@pytest.mark.parametrize("filter_", ["dcf", "srdcf", "kcf"])
@pytest.mark.parametrize("features", ["intensity", "hog", "cn", "conv0", "conv1", "conv3", "hog+cn+conv4"])
def test_any_feature_works_with_any_filter(features, filter_):
    tracker = cvcf.create("kcf", features=features, filter=filter_, scale="fixed", colour_weight=0)
    ok, box, *_ = follow(tracker, FRAMES, BOXES[0])[-1]
    assert ok and overlap(box, BOXES[-1]) > 0.8


@pytest.mark.parametrize(
    "settings",
    [{"kernel": "linear"}, {"kernel": "polynomial"}, {"templates": 1}, {"templates": 4}, {"scale": "ml"},
     {"scale": "filter"}, {"filter": "srdcf", "solver": "gauss-seidel"}],
)  # fmt: skip
def test_each_variant_tracks_and_differs_from_the_default(settings):
    frames, boxes = drifting(10, growth=1.012)
    run = follow(cvcf.create("kcf", **settings), frames, boxes[0])
    assert overlap(run[-1][1], boxes[-1]) > 0.8
    assert run != follow(cvcf.create("kcf"), frames, boxes[0])


def test_a_users_feature_needs_one_method():
    class Green(Feature):
        def __call__(self, patches):
            return patches[:, None, 2::4, 2::4, 1].astype(float)

    assert overlap(follow(cvcf.create(features=Green()), FRAMES, BOXES[0])[-1][1], BOXES[-1]) > 0.8


def test_network_settings_reach_every_layer():
    settings = cvcf.create("fusion", features="conv1", precision="float32", assistant_interval=2).settings
    [assistant] = settings.assistants
    assert settings.main.features[0].precision == assistant.branch.features[0].precision == "float32"
    assert assistant.assistant_interval == 2


def test_a_dotted_path_reaches_any_nested_setting():
    usual = preset("fusion")
    for path in ("assistants.0.branch.filter.learning_rate", "assistants.learning_rate"):
        changed = preset("fusion", **parse_settings([f"{path}=0.5"]))
        assert changed.assistants[0].branch.filter.learning_rate == 0.5 and changed.main == usual.main
    changed = preset(
        "fast", **{"main.features.1.gain": 2, "main.features.0": "intensity", "main.filter": "dcf"}
    )
    assert [type(part).__name__ for part in (*changed.main.features, changed.main.filter)] == [
        "Intensity",
        "ColourNames",
        "Dcf",
    ]
    assert changed.main.features[1].gain == 2


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("main.filter.lerning_rate", "did you mean 'learning_rate'"),
        ("assistants.0.assistant_weight", "no setting 'assistants.0.assistant_weight'"),
        ("padding.x", "no setting 'padding.x'"),
        ("main.filter.learning_rate", "from 0 to 1"),
        ("main.filter", "must be one of"),
    ],
)
def test_a_bad_path_is_named(path, message):
    with pytest.raises(ValueError, match=message):
        cvcf.create(**{path: 7})


def test_help_shows_and_explains_every_setting():
    def fields(part):
        if dataclasses.is_dataclass(part):
            for field in dataclasses.fields(part):
                yield field
                yield from fields(getattr(part, field.name))
        elif isinstance(part, tuple):
            yield from (field for child in part for field in fields(child))

    every = list(fields(tuple(map(preset, cvcf.TRACKER_NAMES))))
    assert [field.name for field in every if not field.doc] == []
    for make in (cvcf.create, cvcf.TrackerKCF_create, cvcf.TrackerFast_create, cvcf.legacy.TrackerKCF_create):
        keywords = {p.name for p in inspect.signature(make).parameters.values() if p.kind == p.KEYWORD_ONLY}
        assert keywords == {field.name for field in every}
        assert "padding: The search region's side" in pydoc.render_doc(make)


def test_the_changelog_describes_this_version():
    assert re.fullmatch(r"\d+\.\d+\.\d+", cvcf.__version__)
    assert f"## {cvcf.__version__}" in (Path(__file__).parents[2] / "CHANGELOG.md").read_text()
