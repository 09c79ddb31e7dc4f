import multiprocessing
import os
import sys
import threading

import pytest

from steadybench.tasks.meanwhile import meanwhile

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks only on Linux")


def test_the_job_runs_in_another_process():
    with meanwhile(os.getpid) as result:
        assert result() != os.getpid()


def test_its_error_is_raised_here():
    with meanwhile(lambda: 1 / 0) as result, pytest.raises(ZeroDivisionError):
        result()


def test_a_job_that_nobody_waits_for_is_ended():
    before = multiprocessing.active_children()
    with meanwhile(threading.Event().wait):
        pass
    assert multiprocessing.active_children() == before
