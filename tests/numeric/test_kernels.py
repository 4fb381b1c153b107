"""What a kernel takes, returns and raises."""

import gc
import pickle
import sys
import weakref
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import copy_planes


class Model(NamedTuple):
    weights: Annotated[np.ndarray, "f4[::1]"]
    limits: Annotated[tuple, "UniTuple(f8, 2)"]


OFFSETS = np.array([10.0, 20.0])
WEIGHTS = np.arange(3, dtype=np.float32)


@inlined
def _clipped(value, limits):
    return min(max(value, limits[0]), limits[1])


@compiled("f8(Array(u1, 2, 'A', readonly=True), i8)", brief=True)
def row_sum(image, row=0):
    if row < 0:
        raise ValueError("The row is negative.")
    if row >= len(image):
        raise IndexError("No such row:", row)
    total = 0.0
    for value in image[row]:
        total += value
    return total


@compiled("Tuple((f4[::1], Model, UniTuple(f8, 2), b1, c16))(Model, u1[:,::1], i4, b1, c8)")
def everything(model, image, row, flag, number):
    clipped = np.empty(len(model.weights), np.float32)
    for i in range(len(clipped)):
        clipped[i] = _clipped(model.weights[i], model.limits)
    sums = row_sum(image, row=row), OFFSETS[row]
    return clipped, Model(model.weights[1:], model.limits), sums, not flag, number * 2j


def arguments():
    return [Model(WEIGHTS.copy(), (0.5, 1.5)), np.array([[1, 2], [3, 4]], np.uint8), 1, True, 1 + 1j]


def test_arrays_scalars_and_tuples_go_in_and_come_out():
    clipped, model, sums, flag, number = everything(*arguments())
    assert clipped.tolist() == [0.5, 1, 1.5] and clipped.dtype == np.float32 and clipped.flags.writeable
    assert type(model) is Model and model.weights.tolist() == [1, 2] and model.limits == (0.5, 1.5)
    assert (sums, flag, number) == ((7, 20), False, -2 + 2j)


def test_any_layout_keywords_defaults_and_numpy_scalars():
    image = np.arange(12, dtype=np.uint8).reshape(3, 4)
    for view in (image, image.T, image[::-1, ::2], np.broadcast_to(image[1], (3, 4))):
        assert row_sum(view, np.int16(1)) == row_sum(row=1, image=view) == view[1].sum()
        assert row_sum(view) == view[0].sum()


def test_kernels_and_their_arguments_survive_pickling():
    kernel, *given = pickle.loads(pickle.dumps([everything, *arguments()]))
    assert kernel is everything and kernel(*given)[2] == (7, 20)


def test_a_returned_view_keeps_its_array_alive_and_no_longer():
    given = arguments()
    weights, before = weakref.ref(given[0].weights), sys.getrefcount(given[1])
    view = everything(*given)[1].weights
    assert np.shares_memory(view, weights()) and sys.getrefcount(given[1]) == before
    del given
    gc.collect()
    assert weights() is not None
    del view
    assert weights() is None


@pytest.mark.parametrize(
    ("place", "wrong"),
    [
        (0, None),
        (0, (WEIGHTS, (0.5, 1.5))),
        (0, Model(WEIGHTS, (0.5,))),
        (0, Model(WEIGHTS, [0.5, 1.5])),
        (0, Model(WEIGHTS, (0.5, "1.5"))),
        (0, Model(WEIGHTS, (0.5, 1j))),
        (0, Model(WEIGHTS, (0.5, WEIGHTS))),
        (0, Model(WEIGHTS.astype(np.float64), (0.5, 1.5))),
        (0, Model(WEIGHTS.astype(">f4"), (0.5, 1.5))),
        (0, Model(WEIGHTS[::2], (0.5, 1.5))),
        (1, [[1, 2], [3, 4]]),
        (1, np.zeros(4, np.uint8)),
        (1, np.zeros((2, 2), np.int8)),
        (1, np.zeros((2, 2), np.uint8, order="F")),
        (1, np.frombuffer(b"1234", np.uint8).reshape(2, 2)),
        (2, "1"),
        (2, WEIGHTS),
        (2, float("nan")),
        (3, None),
        (3, WEIGHTS),
        (4, WEIGHTS),
    ],
)
def test_a_wrong_argument_is_an_error(place, wrong):
    given = arguments()
    given[place] = wrong
    with pytest.raises(TypeError, match="everything is compiled for"):
        everything(*given)


def test_a_wrong_number_of_arguments_is_an_error():
    for given in (arguments()[:-1], [*arguments(), 1]):
        with pytest.raises(TypeError, match="argument"):
            everything(*given)


def test_errors_pass_up_through_calling_kernels():
    model, image, _, *rest = arguments()
    with pytest.raises(ValueError, match="negative"):
        everything(model, image, -1, *rest)
    with pytest.raises(IndexError) as raised:
        everything(model, image, 5, *rest)
    assert raised.value.args == ("No such row:", 5)


def test_what_cannot_be_compiled_is_refused_at_once():
    large = np.ones(1_000_000)
    with pytest.raises(TypeError, match="address"):
        compiled("f8(i8)")(lambda index: large[index])
    with pytest.raises(Exception, match="row_sum"):
        compiled("f8(f4[:,:])")(lambda image: row_sum(image, 0))


def test_the_programs_own_use_of_numba_goes_on(tmp_path, monkeypatch):
    import numba

    monkeypatch.setenv("CVCF_CACHE", str(tmp_path))
    salt = int.from_bytes(np.random.default_rng().bytes(4))  # So that no cache has it.
    ours = compiled("u2[::1](i8)")(lambda count: np.zeros(count + 0 * salt, np.uint16))
    theirs = numba.njit(lambda count: np.zeros(count, np.uint16))
    assert ours(2).tolist() == theirs(2).tolist() == [0, 0]


@compiled("f8[:,:,::1](Array(i2, 2, 'A'), i8, i8)")
def regrouped(values, rows, columns):
    copy = np.zeros((len(values) + 1, values.shape[1]))
    for y in range(len(values)):
        for x in range(values.shape[1]):
            copy[-1 - y, np.uint8(x)] = values[y, -1 - x]
    return copy.reshape(2, rows, columns)


@pytest.mark.parametrize("shape", [(2, 3), (-1, 2), (6, -1)])
def test_indexing_and_reshaping_are_numpys(shape):
    values = np.arange(48, dtype=np.int16).reshape(8, 6)[::-2, ::2].T[:, :3]
    expected = np.vstack([np.zeros(3), values[::-1, ::-1]]).reshape(2, *shape)
    np.testing.assert_array_equal(regrouped(values, *shape), expected, strict=True)


@pytest.mark.parametrize("shape", [(2, 4), (-1, 4), (-1, -1), (0, -1)])
def test_a_reshape_to_another_size_is_refused(shape):
    with pytest.raises(ValueError, match="total size"):
        regrouped(np.zeros((3, 3), np.int16), *shape)


@pytest.mark.parametrize("width", [1, 3, 4, 7, 15, 16, 17, 40])
def test_planes_are_copied_and_nothing_beside_them(width):
    source, target = np.random.default_rng(0).random((2, 4, 43), np.float32), np.zeros((3, 5, 41), np.float32)
    expected = target.copy()
    expected[:2, :3, :width] = source[:, :3, :width]
    copy_planes(source.ravel(), (4 * 43, 43), target.ravel(), (5 * 41, 41), (2, 3, width))
    np.testing.assert_array_equal(target, expected)
