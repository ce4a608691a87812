"""The fairness of both randperm algorithms, measured apart from the tool's own statistics."""

import math
from collections import Counter

import numpy as np
import pytest

ALGORITHMS = [{"algorithm": "feistel"}, {"key_bits": 1}]


def shuffle(gpuelem, device, params, size, seeds, *args):
    cases = [{"rng": {"seed": seed}} for seed in range(seeds)]
    defaults = {"op": "randperm", "size": size, "params": params}
    return gpuelem.verify({"defaults": defaults, "cases": cases}, *args, device=device).passed()


def assert_flat(counts):
    """Pearson's statistic, within five of its standard deviations."""
    counts, freedom = np.array(counts), len(counts) - 1
    statistic = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    assert statistic < freedom + 5 * math.sqrt(2 * freedom), counts


@pytest.mark.parametrize("params", ALGORITHMS, ids=["feistel", "sort"])
def test_all_orders_are_equally_likely(gpuelem, device, params):
    for size, each in [(3, 50), (4, 20), (5, 10)]:
        orders = math.factorial(size)
        results = shuffle(gpuelem, device, params, size, each * orders)
        counts = Counter(result["check"]["checksum"] for result in results)
        assert len(counts) == orders
        assert_flat(list(counts.values()))


@pytest.mark.parametrize("params", [*ALGORITHMS, {}], ids=["feistel", "sort-1-bit", "sort"])
def test_neighbour_distances_are_uniform(gpuelem, device, params):
    for size, seeds, bins in [(150, 100, 149), (10**6, 1, 999)]:
        shuffle(gpuelem, device, params, size, seeds, "--dump", size)
        orders = [np.load(gpuelem.folder / str(size) / str(k) / "out.npy") for k in range(seeds)]
        distances = (np.diff(orders) % size - 1).ravel()
        assert_flat(np.bincount(distances // ((size - 1) // bins), minlength=bins))
        assert_flat(np.bincount(distances % bins, minlength=bins))
