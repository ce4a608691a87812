"""The torch stream against what PyTorch gave on a GPU (scripts/record_torch.py)."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np

RECORDING = Path(
    os.environ.get("GPUELEM_RECORDING", Path(__file__).parent / "data" / "torch-recording.jsonl")
)
BATCH = 32  # Cases whose dumps lie on disk at once.
SPACING = {"f64": 2.0**-52, "f32": 2.0**-23, "f16": 2.0**-10, "bf16": 2.0**-7}


def allowance(case, y):
    """How far a device without the GPU's fast units may be from the recorded value y."""
    params, e = case["params"], 2e-15 if case["dtype"] == "f64" else 1e-6
    last_place = SPACING.get(case["dtype"], 0) * abs(y)
    if case["op"] == "normal":
        return last_place + 10 * e * params["std"]
    if case["op"] == "log_normal":
        return last_place + y * e * (10 * params["std"] + 1 + abs(np.log(y)))
    if case["op"] == "exponential":
        return last_place + e * (y + 1 / params["rate"])
    if case["op"] == "cauchy":
        tangent = (y - params["median"]) / params["sigma"]
        return last_place + e * params["sigma"] * (1 + tangent**2)
    return 0


def differences(line, result, folder):
    if result["rng"]["offset_after"] != line["offset_after"]:
        yield f"offset_after is {result['rng']['offset_after']}, not {line['offset_after']}"
    out = np.load(folder / "out.npy", mmap_mode="r").reshape(-1)
    ends = out[:6].tolist() + out[-6:].tolist()
    recorded = [int(y) if isinstance(y, str) else y for y in line["head"] + line["tail"]]
    pairs = zip(ends, recorded, strict=True)
    if not all(abs(a - b) <= allowance(line["case"], b) for a, b in pairs):
        yield f"the ends are {ends}, not {recorded}"
    for key, name in [("sha256", "out.npy"), ("mask_sha256", "mask.npy")]:
        if key in line:
            data = np.load(folder / name, mmap_mode="r").reshape(-1)
            if hashlib.sha256(data.data).hexdigest() != line[key]:
                yield f"{key} differs"


def test_reproduces_the_recording(gpuelem, device):
    lines = [json.loads(text) for text in RECORDING.read_text().splitlines()]
    lines = [line for line in lines if device == "cuda" or not line.get("large")]
    assert lines
    dump, problems = gpuelem.folder / "dump", []
    for start in range(0, len(lines), BATCH):
        batch = lines[start : start + BATCH]
        cases = [{**line["case"], "name": f"line{start + k}"} for k, line in enumerate(batch)]
        ran = gpuelem.verify(cases, "--dump", dump, device=device)
        assert ran.stdout, ran.stderr
        for k, (line, result) in enumerate(zip(batch, ran.results, strict=True)):
            found = [] if result["status"] == "pass" else [result["message"]]
            if result["status"] in ("pass", "fail"):
                found += differences(line, result, dump / str(k))
            problems += [f"{line['case']}: {problem}" for problem in found]
        shutil.rmtree(dump, ignore_errors=True)
    assert not problems, "\n".join(problems)


def test_pytorch_2_16_draws_its_exponential_from_the_other_end(gpuelem, device):
    old, new = ({"stream": stream, "threads": 512} for stream in ("torch", "torch-2.16"))
    cases = [
        {"op": "uniform", "rng": old},
        {"op": "exponential", "params": {"rate": 4}, "rng": new},
        {"op": "exponential", "dtype": "f64", "rng": old},
        {"op": "exponential", "dtype": "f64", "rng": new},
    ]
    config = {"defaults": {"size": 20000}, "cases": cases}
    gpuelem.verify(config, "--dump", "dump", device=device).passed()
    u, drawn, old_f64, new_f64 = (np.load(gpuelem.folder / f"dump/{k}/out.npy") for k in range(4))
    # Near 1, an f32 u has lost the bits that the exponential still has.
    kept = u < 0.99
    np.testing.assert_allclose(drawn[kept], -np.log1p(-np.float64(u[kept])) / 4, rtol=2e-4)
    np.testing.assert_array_equal(new_f64, old_f64)
