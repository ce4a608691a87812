"""Wrong values can fail the experiment on streams too, and are then told as what they are."""

SOURCE = """
__global__ void shift(const float *x, float *out, size_t n, float by) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < n)
        out[i] = x[i] + by;
}

void launch(const float *x, float *out, size_t n, float by, bool strays, cudaStream_t stream) {
    shift<<<(n + 255) / 256, 256, 0, strays ? 0 : stream>>>(x, out, n, by);
}
"""


def test_wrong_values_are_not_blamed_on_the_stream(gpuelem, device):
    (gpuelem.folder / "shift.cu").write_text(SOURCE)
    expected = {
        (1, False): (set(), False),
        (1, True): ({"wrong_stream"}, False),
        (2, False): ({"mismatch"}, False),
        (2, True): ({"mismatch"}, True),
    }
    kernel = {"file": "shift.cu", "launcher": "launch"}
    cases = [
        {"name": f"{by}-{strays}", "expr": "x + 1", "size": 1000}
        | {"kernel": kernel | {"args": ["x", "out", "n", by, strays, "stream"]}}
        for by, strays in expected
    ]
    checks = [result["check"] for result in gpuelem.verify(cases, device=device).results]
    found = [
        (
            {fault["kind"] for fault in check["faults"]},
            any("change with timing" in note for note in check["notes"]),
        )
        for check in checks
    ]
    assert found == list(expected.values())
