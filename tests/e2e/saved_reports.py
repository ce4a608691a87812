"""Makes up reports, so that tests can choose every time and status."""

import json

MOVED_BYTES = 3 * 2**30
PEAKS = {"NVIDIA H100 80GB HBM3": 3352.3, "NVIDIA H200": 4814.3}


def result(name="add", time_us=1000.0, spread_percent=0.05, status="pass", **changes):
    """A result whose 15 samples lie evenly within the spread, on both sides of the time."""
    fields = {
        "op": name,
        "dtype": "f32",
        "shape": [2**28],
        "impl": "tuned",
        "status": status,
        "message": "",
        "bytes_read": MOVED_BYTES * 2 // 3,
        "bytes_written": MOVED_BYTES // 3,
        "check": {"elements": 2**28, "mismatches": 0, "checksum": "00c0ffee", "exact": True},
        **changes,
    }
    if status == "pass":
        samples = [time_us * (1 + spread_percent / 100 * k / 7) for k in range(-7, 8)]
        timing = {"mode": "cold", "median_us": time_us, "samples_us": samples}
        fields["timing"] = {**timing, **changes.get("timing", {})}
    return {"id": f"{name}/{fields['dtype']}/{fields['shape'][0]}/{fields['impl']}", **fields}


def report(results, card=0, model="NVIDIA H100 80GB HBM3", device=None, **changes):
    return {
        "format": 1,
        "tool": {"version": "0.1.0"},
        "host": f"node{card}",
        "started": "2026-01-05T10:00:00Z",
        "complete": True,
        "device": {
            "kind": "cuda",
            "name": model,
            "uuid": f"GPU-{card:08x}",
            "pci": "0000:18:00.0",
            "driver": "580.65.06",
            "toolkit": "13.0",
            "l2_bytes": 50 * 2**20,
            "peak_gb_per_s": PEAKS.get(model),
            **(device or {}),
        },
        "results": results,
        **changes,
    }


def save(gpuelem, name, document):
    path = gpuelem.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document))
    return name


HOSTILE = (
    "=1+1,\"'</title></svg></pre><script>document.title=1</script><img src=x> ]]> &amp; | "
    "`c` *b* [l](http://example.invalid) @name %s%n \x1b[31m \x07 \u202e é 漢"
)
# As the formats show it: what would act on a terminal is spelled out.
HOSTILE_SHOWN = HOSTILE.translate({code: f"\\u{code:04x}" for code in (0x1B, 0x07, 0x202E)})


def hostile_report(card=0):
    """Has the hostile text wherever a report holds text."""
    fault = {"kind": "mismatch", "tensor": HOSTILE, "detail": HOSTILE, "inputs": {HOSTILE: 1}}
    results = [
        result(HOSTILE, timing={"mode": HOSTILE, "throttle_reasons": HOSTILE}),
        result(HOSTILE, 10, shape=[1024]),
        result(dtype=HOSTILE, impl=HOSTILE),
        result(
            status="fail",
            message=HOSTILE,
            check={"faults": [fault], "notes": [HOSTILE]},
            reproducer={"name": HOSTILE},
        ),
    ]
    device = {"driver": f"<b>{card}\x1b", "uuid": f"<i>{card}\x1b"}
    return report(results, card, HOSTILE, device, host=HOSTILE, started=HOSTILE)
