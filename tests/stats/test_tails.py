import numpy as np
import pytest
from scipy.special import stdtrit

from steadybench.stats.tails import bound, tail


@pytest.mark.parametrize("rate", np.geomspace(0.05, 1e-7, 8).tolist())
def test_critical_values_are_as_close_to_scipys_as_claimed(rate):
    assert bound(rate, 10) == pytest.approx(-stdtrit(10, rate / 2), rel=0.02)
    assert tail(bound(rate, 10), 10) == pytest.approx(rate)
