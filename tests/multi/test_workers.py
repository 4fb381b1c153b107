import multiprocessing
import pickle
import threading

import pytest

from cvcf.multi.workers import Workers


def met(workers, count):
    """The threads that ran jobs which can end only together."""
    barrier = threading.Barrier(count, timeout=20)
    return set(workers.map(lambda _: (barrier.wait(), threading.current_thread())[1], range(count)))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_every_job_runs_once_and_answers_in_order(threads):
    done = []
    assert Workers(threads).map(lambda a, b: done.append(a) or a * b, range(99), [2] * 99) == [
        *range(0, 198, 2)
    ]
    assert sorted(done) == [*range(99)]


@pytest.mark.parametrize("bad", [0, 1])
def test_an_error_reaches_the_caller_and_the_threads_go_on(bad):
    workers = Workers(2)
    with pytest.raises(ZeroDivisionError):
        workers.map(lambda n: 1 / (n - bad), range(4))
    assert len(met(workers, 2)) == 2


def test_the_threads_end_with_their_owner_and_a_copy_has_its_own():
    workers = Workers(3)
    helpers = met(workers, 3) - {threading.current_thread()}
    assert len(helpers) == 2 and not helpers & met(pickle.loads(pickle.dumps(workers)), 3)
    del workers
    for helper in helpers:
        helper.join(20)
        assert not helper.is_alive()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_starts_threads_of_its_own():
    workers = Workers(2)
    met(workers, 2)
    child = multiprocessing.get_context("fork").Process(target=met, args=(workers, 2), daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0
