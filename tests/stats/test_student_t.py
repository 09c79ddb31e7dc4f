import pytest
from scipy.special import stdtrit

from steadybench.stats.student_t import critical_t, two_sided_p


@pytest.mark.parametrize("alpha", [0.5, 0.05, 1e-3, 1e-7])
@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 9, 10, 19, 1999])
def test_critical_values_are_scipys(alpha, degrees):
    assert critical_t(alpha, degrees) == pytest.approx(-stdtrit(degrees, alpha / 2), rel=1e-6)
    assert two_sided_p(critical_t(alpha, degrees), degrees) == pytest.approx(alpha, rel=1e-5)
