import tracemalloc

import numpy as np
import pytest

from steadybench.stats.noise import noise_of
from steadybench.stats.segments import segments_of
from steadybench.stats.table import row_quantiles, table_of


def noisy(*stretches, noise=0.01, seed=0):
    """Each stretch is a level and a length."""
    levels = np.repeat(*zip(*stretches, strict=True))
    return (levels * np.exp(np.random.default_rng(seed).normal(0, noise, len(levels)))).tolist()


def steps(values):
    return [part.start for part in segments_of([values])[0][1:]]


def test_quantiles_pass_over_the_padding():
    table = table_of([[1.0, 2.0, 9.0], [4.0], []])
    assert row_quantiles(table, 0.75).tolist() == [5.5, 4, 0]


def test_noise_is_not_raised_by_steps_and_outliers():
    values = np.log(noisy((1, 200), (3, 200)))
    values[::50] += 2
    assert noise_of(values[None])[0] == pytest.approx(0.01, rel=0.15)


@pytest.mark.parametrize(
    ("stretches", "expected"),
    [
        ([(10, 1)], []),
        ([(10, 60)], []),
        ([(10, 20), (11, 20), (9, 20)], [20, 40]),
        ([(10, 3), (12, 3)], [3]),
        ([(10, 40), (15, 3)], [40]),
        ([(10, 40), (15, 2)], []),
        ([(10, 20), (1000, 3), (10, 20)], []),
        ([(10, 20), (12, 5), (10, 20)], [20, 25]),
        ([(0, 10), (40, 10)], [10]),
        ([(-5, 10), (5, 10)], [10]),
    ],
)
def test_steps_are_found_and_bad_nights_are_not(stretches, expected):
    assert steps(noisy(*stretches)) == expected


def test_equal_values_have_no_noise_and_still_step():
    assert segments_of([[5.0] * 8 + [6.0] * 8]) == [[(0, 8, 5, 0), (8, 16, 6, 0)]]


def test_pure_noise_has_hardly_any_steps():
    series = [noisy((10, 200), noise=0.03, seed=seed) for seed in range(200)]
    assert sum(len(parts) > 1 for parts in segments_of(series)) <= 4


def test_a_step_is_found_once_wherever_it_falls_among_the_windows():
    places = range(5, 246)
    series = [noisy((10, at), (12, 250 - at), noise=0.005, seed=at) for at in places]
    found = segments_of(series)
    assert [[part.start for part in parts] for parts in found] == [[0, at] for at in places]


def test_series_of_unlike_lengths_do_not_affect_each_other():
    series = [noisy((10, n), (11, n), seed=n) for n in (3, 8, 30, 110)]
    assert segments_of(series) == [segments_of([one])[0] for one in series]


def test_seven_thousand_runs_need_little_memory():
    values = noisy(*[(10 + stretch % 2, 700) for stretch in range(10)], noise=0.005)
    tracemalloc.start()
    found = steps(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == list(range(700, 7000, 700))
    assert peak < 7000 * 500
