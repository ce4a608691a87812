"""The row kernels of Liger-Kernel and FlashInfer, for the ops that they have as one call."""

from dataclasses import dataclass
from importlib.util import find_spec

from .cases import Case, NoFormError
from .launcher import Launcher


@dataclass(frozen=True)
class Library:
    package: str
    imports: str
    forms: dict[str, str]

    def launcher(self, case: Case) -> Launcher:
        tensors = [*case.inputs.values(), *case.outputs.values()]
        if case.op not in self.forms or not all(tensor.is_contiguous for tensor in tensors):
            raise NoFormError("it has no kernel for this")
        if not find_spec(self.package):
            raise NoFormError("it is not installed")
        return Launcher("torch", f"{self.imports}\n", [case.fill_in(self.forms[case.op])])


LIGER = Library(
    "liger_kernel",
    "from liger_kernel.ops import layer_norm, rms_norm, softmax",
    {
        "rmsnorm": 'return rms_norm.rms_norm_forward(x, weight, {eps}, 0.0, "gemma", None)[0]',
        "layernorm": "return layer_norm.layer_norm_forward(x, weight, bias, {eps})[0]",
        "softmax": "return softmax.LigerSoftmaxFunction.apply(x)",
    },
)
FLASHINFER = Library(
    "flashinfer",
    "from flashinfer import norm",
    {"rmsnorm": "norm.rmsnorm(x, weight, {eps}, out=out, enable_pdl=False)"},
)
