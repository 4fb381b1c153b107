import itertools
import threading

import pytest

from cvcf.pipeline.stages import read_ahead, write_behind


def test_reading_runs_ahead_by_the_depth_and_no_further():
    produced, filled = [], threading.Event()

    def numbers():
        for number in itertools.count():
            produced.append(number)
            if number == 3:
                filled.set()
            yield number

    with read_ahead(numbers(), 3) as items:
        assert next(items) == 0
        assert filled.wait(30)
    assert produced == [0, 1, 2, 3]


def test_a_read_error_comes_after_the_items_before_it():
    seen = []
    with pytest.raises(ZeroDivisionError), read_ahead((6 // n for n in (3, 2, 1, 0)), 8) as items:
        seen.extend(items)
    assert seen == [2, 3, 6]


def test_writing_does_not_hold_up_the_caller_and_is_finished_after_an_interrupt():
    written, go = [], threading.Event()
    with (
        pytest.raises(KeyboardInterrupt),
        write_behind(lambda n: written.append(go.wait(30) and n), 3) as put,
    ):
        for number in (1, 2, 3):
            put(number)
        assert written == []
        go.set()
        raise KeyboardInterrupt
    assert written == [1, 2, 3]


def test_writing_lags_by_no_more_than_the_depth():
    written = []
    with write_behind(written.append, 2) as put:
        for number in range(200):
            put(number)
            assert len(written) >= number - 1


@pytest.mark.parametrize("count", [1, 20])
def test_a_write_error_reaches_the_caller(count):
    with pytest.raises(ZeroDivisionError), write_behind(lambda n: 1 / n, 3) as put:
        for number in range(count):
            put(number)
