"""randperm: the ways through `sort`, and fairness measured apart from the tool's own statistics."""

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


@pytest.mark.parametrize(
    "params", [*ALGORITHMS, {"key_bits": 3}], ids=["feistel", "sort-1-bit", "sort-in-a-bin"]
)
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


# One bin and two; as many keys as there are values for them; the widest keys.
NATIVE_SORTS = [
    {"size": size, "params": {"key_bits": bits}}
    for size, bits in [(1, 8), (1536, 11), (1537, 32), (2**15, 15), (50_001, 33), (1000, 64)]
]
# Narrow keys and wide. About one seed in ten has a tie.
TORCH_SORTS = [
    {"size": size, "rng": {"stream": "torch", "seed": seed, "threads": 1024}}
    for size, seeds in [(2000, 40), (40_000, 1)]
    for seed in range(seeds)
]


@pytest.mark.parametrize("sorts", [NATIVE_SORTS, TORCH_SORTS], ids=["native", "torch"])
def test_bins_give_the_order_of_a_whole_sort(gpuelem, device, sorts):
    """A block of 100 has a broken warp, and so sorts whole. A grid of 3 has blocks take turns."""
    launches = [{"block": 100}, {"block": 256}, {"block": 96, "grid": 3}]
    cases = [{"op": "randperm", **sort, "launch": launch} for sort in sorts for launch in launches]
    checks = [result["check"] for result in gpuelem.verify(cases, device=device).passed()]
    assert all(check["exact"] for check in checks)
    sums = np.reshape([check["checksum"] for check in checks], (len(sorts), len(launches)))
    assert (sums == sums[:, :1]).all()


@pytest.mark.gpu
def test_indices_past_32_bits(gpuelem):
    case = {"op": "randperm", "dtype": "i16", "shape": [3, 9001]}
    cases = [
        {**case, "params": {"key_bits": [8, 32, 40]}, "out": out}
        for out in ({}, {"strides": [2**31 + 1, 1]})
    ]
    sums = [result["check"]["checksum"] for result in gpuelem.verify(cases, device="cuda").passed()]
    assert sums[:3] == sums[3:]
