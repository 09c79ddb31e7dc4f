import pytest

from steadybench.stats.paired import critical
from steadybench.stats.tails import bound, tail


@pytest.mark.parametrize("rate", [0.05, 0.005, 1e-4, 1e-7])
def test_the_approximation_is_close_to_scipy(rate):
    assert bound(rate, 10) == pytest.approx(critical(10, rate), rel=0.03)
    assert tail(bound(rate, 10), 10) == pytest.approx(rate)
