"""Inputs from .npy files as NumPy writes them."""

import json

import numpy as np
import pytest

TYPE_NAMES = "float64 float32 float16 int64 int32 int16 int8 uint64 uint32 uint16 uint8 bool"


def copy_of(folder, name, array, version=None, **keys):
    with open(folder / f"{name}.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    return {"name": name, "op": "copy", "inputs": {"x": {"file": f"{name}.npy"}}, **keys}


def dumped(gpuelem, position):
    return np.load(gpuelem.folder / "dump" / str(position) / "out.npy")


def test_every_form_arrives_as_numpy_reads_it(gpuelem):
    values = np.random.default_rng(0).uniform(-100, 100, (3, 5, 7))
    arrays = [values[0, 0, 0, ...], np.zeros((0, 4))]
    for k, name in enumerate(TYPE_NAMES.split()):
        signed = values if name[0] != "u" else abs(values)
        stored = np.dtype(name).newbyteorder("<>"[k % 2])
        arrays += [signed.astype(stored, order="C"), signed.astype(stored, order="F")]
    cases = [
        copy_of(gpuelem.folder, f"array{k}", array, (1 + k % 3, 0), dtype="f32")
        for k, array in enumerate(arrays)
    ]
    gpuelem.verify(cases, "--dump", "dump").passed()
    for k, array in enumerate(arrays):
        np.testing.assert_array_equal(dumped(gpuelem, k), array.astype(np.float32), strict=True)


def test_a_file_keeps_its_dtype_and_every_bit_unless_the_case_names_another(gpuelem):
    arrays = [
        np.array([np.nan, -np.inf, -0.0, 5e-324, 1 / 3], ">f8"),
        np.array([2**63 - 1, -(2**63), 2**53 + 1], "<i8"),
        np.array([65504, 6e-8, -0.0], ">f2"),
    ]
    cases = [copy_of(gpuelem.folder, f"array{k}", a) for k, a in enumerate(arrays)]
    results = gpuelem.verify(cases, "--dump", "dump").passed()
    assert [result["dtype"] for result in results] == ["f64", "i64", "f16"]
    for k, array in enumerate(arrays):
        assert dumped(gpuelem, k).tobytes() == array.astype(array.dtype.name).tobytes()


def test_large_files_broadcast_and_take_a_layout(gpuelem, device):
    rng = np.random.default_rng(1)
    x, y = np.asfortranarray(rng.normal(size=(67, 131, 33))), rng.integers(-9, 9, (131, 1))
    folder = gpuelem.folder / "mes données"
    folder.mkdir()
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    inputs = {"x": {"file": "x.npy", "order": [2, 0, 1], "offset": 3}, "y": {"file": "y.npy"}}
    (folder / "case.json").write_text(json.dumps({"op": "mul", "dtype": "f16", "inputs": inputs}))
    options = ["--device", device, "--dump", "dump", "--format", "json"]
    gpuelem("verify", folder / "case.json", *options).passed()
    expected = x.astype(np.float16) * y.astype(np.float16)
    np.testing.assert_array_equal(dumped(gpuelem, 0), expected, strict=True)


@pytest.mark.parametrize(
    ("array", "cut", "cause"),
    [
        (np.arange(100.0), 1, "truncated"),
        (np.arange(100.0), 900, "truncated"),
        (np.array(["text"]), 0, "strings"),
        (np.array([{}, None]), 0, "Python objects"),
        (np.zeros(3, "f4,i4"), 0, "structured"),
        (np.zeros(3, "c8"), 0, "complex"),
    ],
)
def test_an_unusable_file_names_the_cause(gpuelem, array, cut, cause):
    case = copy_of(gpuelem.folder, "bad", array)
    path = gpuelem.folder / "bad.npy"
    path.write_bytes(path.read_bytes()[: -cut or None])
    ran = gpuelem.verify(case)
    assert ran.code == 2
    assert "bad.npy" in ran.stderr
    assert cause in ran.stderr


def raw_copy_of(folder, name, bits, code, **keys):
    """With the type code that ml_dtypes writes."""
    case = copy_of(folder, name, bits, **keys)
    path = folder / f"{name}.npy"
    path.write_bytes(path.read_bytes().replace(bits.dtype.str.encode(), code, 1))
    return case


BF16_BITS = np.array([0x3F80, 0xC000, 0x7F80], "u2")
FP8_BITS = np.array([0x38, 0xC0, 0x01], "u1")


def test_bf16_and_fp8_arrive_as_their_bits(gpuelem):
    folder = gpuelem.folder
    viewed = copy_of(folder, "viewed", BF16_BITS.view("i2").astype(">i2"), dtype="bf16")
    viewed["inputs"]["x"]["bits"] = True
    listed = {"values": ["0x3f80", 0xC000, "0x7f80"], "bits": True}
    filled = {"fill": "0x3f80", "bits": True}
    rows = [
        (raw_copy_of(folder, "bf16", BF16_BITS, b"<V2", dtype="bf16"), [1, -2, np.inf]),
        (raw_copy_of(folder, "e4m3", FP8_BITS, b"<V1", dtype="f8e4m3"), [1, -2, 2**-9]),
        (raw_copy_of(folder, "e5m2", FP8_BITS, b"<f1"), [0.5, -2, 2**-16]),
        (viewed, [1, -2, np.inf]),
        ({"op": "copy", "dtype": "bf16", "inputs": {"x": listed}}, [1, -2, np.inf]),
        ({"name": "f", "op": "copy", "dtype": "bf16", "size": 3, "inputs": {"x": filled}}, [1] * 3),
        (copy_of(folder, "by-value", BF16_BITS, dtype="bf16"), BF16_BITS),
    ]
    results = gpuelem.verify([case for case, _ in rows], "--dump", "dump").passed()
    for k, (_, values) in enumerate(rows):
        np.testing.assert_array_equal(dumped(gpuelem, k), values)
    noted = [r["id"] for r in results if "converted by value" in json.dumps(r["check"])]
    assert noted == ["by-value/bf16/3/tuned"]


def test_bits_that_fit_no_dtype_of_the_case_are_refused(gpuelem):
    narrow = copy_of(gpuelem.folder, "narrow", BF16_BITS)
    narrow["inputs"]["x"]["bits"] = True
    copy = {"op": "copy", "dtype": "f16", "size": 1}
    for case, cause in [
        (raw_copy_of(gpuelem.folder, "unnamed", BF16_BITS, b"<V2"), 'the "dtype" bf16'),
        (raw_copy_of(gpuelem.folder, "f16", BF16_BITS, b"<V2", dtype="f16"), 'the "dtype" bf16'),
        (narrow, "need 32-bit integers"),
        ({**copy, "inputs": {"x": {"fill": 65536, "bits": True}}}, '0 to "0xffff"'),
        ({**copy, "inputs": {"x": {"bits": True}}}, "goes with"),
    ]:
        ran = gpuelem.verify(case)
        assert (ran.code, cause in ran.stderr) == (2, True), ran.stderr
