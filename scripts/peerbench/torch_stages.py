"""Reductions, quantisers and subscripts, as an engineer would write them in PyTorch."""

import ast
import re

from .cases import ITEM_BYTES, REDUCTIONS, Case, NoFormError, Tensor, lengths_of
from .expression import Translator, parse
from .launcher import Launcher, dtype_name
from .torch_functions import FUNCTIONS

FORMS = {
    "rmsnorm": "F.rms_norm(x, x.shape[-1:], weight, {eps})",
    "layernorm": "F.layer_norm(x, x.shape[-1:], weight, bias, {eps})",
    "softmax": "torch.softmax(x, -1)",
    "dot": "torch.dot(x, y)",
}
SCALES_AND_CODES = ("f8e4m3", "f8e8m0", "f4e2m1")


def suits(case: Case) -> bool:
    return case.op in FORMS or case.has_stages


def block_of(case: Case) -> tuple[int, ...]:
    """The one block that the case's reductions and inputs have, or ()."""
    keywords = [n for s in parse(case) for n in ast.walk(s) if isinstance(n, ast.keyword)]
    try:
        blocks = {lengths_of(ast.literal_eval(k.value)) for k in keywords if k.arg == "block"}
    except ValueError as error:
        raise NoFormError("only blocks of a given length are translated") from error
    blocks |= {tensor.block for tensor in case.inputs.values() if tensor.block}
    block = blocks.pop() if blocks else ()
    if blocks or any(e % b for e, b in zip(case.shape[::-1], block[::-1], strict=False)):
        raise NoFormError("only whole blocks of one shape are translated")
    return block


class StageTranslator(Translator):
    """With blocks of 128, a 4 x 512 tensor is seen as 4 x 4 x 128, and its scales as 4 x 4 x 1."""

    def __init__(self, case: Case, is_compiled: bool) -> None:
        super().__init__(case, FUNCTIONS)
        self.block = block_of(case)
        # torch.compile widens for nothing. Eager PyTorch does so only where the result needs it.
        is_one_call = isinstance(call := getattr(parse(case)[0], "value", None), ast.Call) and all(
            isinstance(argument, ast.Name) for argument in call.args
        )
        keeps_dtype = all(tensor.dtype == case.dtype for tensor in case.outputs.values())
        self.widens = is_compiled or not (keeps_dtype or (is_one_call and not case.has_statements))

    def statements(self) -> list[str]:
        """Each input is widened once, but a table only in the rows that are taken."""
        lines = []
        for name, tensor in self.case.inputs.items():
            if not re.search(rf"\b{name}\s*\[", self.case.expr):
                self.names[name] = f"old_{name}"
                lines.append(f"old_{name} = {self.widened(self.in_blocks(name, tensor), tensor)}")
        return lines + super().statements()

    def widened(self, text: str, tensor: Tensor) -> str:
        if tensor.dtype not in ITEM_BYTES or tensor.dtype == "f8e8m0":
            raise NoFormError(f"an input of {tensor.dtype} is not translated")
        size = ITEM_BYTES[tensor.dtype]
        widens = tensor.is_float and size < 4 and (self.widens or size == 1)
        return f"{text}.float()" if widens else text

    def in_blocks(self, name: str, tensor: Tensor) -> str:
        if not self.block:
            return name
        shape = (1,) * (len(self.case.shape) - len(tensor.shape)) + tensor.shape
        extents = list(shape[: -len(self.block)])
        for extent, length in zip(shape[-len(self.block) :], self.block, strict=True):
            extents += [-(-extent // length), 1 if tensor.block or extent == 1 else length]
        return f"{name}.view({extents})"

    def axes(self, keywords: list[ast.keyword]) -> tuple[int, ...]:
        match keywords:
            case [ast.keyword("block")]:
                return tuple(range(-1, -2 * len(self.block), -2))
            case _ if self.block:
                raise NoFormError("blocks beside whole axes are not translated")
            case [ast.keyword("axis", ast.Name("all"))]:
                return tuple(range(len(self.case.shape)))
            case [ast.keyword("axis", axis)]:
                return lengths_of(ast.literal_eval(axis))
        return (-1,)

    def reduction(self, name: str, terms: str, axes: tuple[int, ...]) -> str:
        if name.endswith("softmax"):
            if len(axes) > 1:
                raise NoFormError("PyTorch's softmax takes one axis")
            return f"torch.{name}({terms}, {axes[0]})"
        is_wide = any(tensor.dtype == "f32" for tensor in self.case.outputs.values())
        dtype = ", dtype=torch.float32" if is_wide and name in ("sum", "mean") else ""
        return f"torch.{name}({terms}, {axes}, keepdim=True{dtype})"

    def rows_of(self, node: ast.Subscript) -> tuple[str, str] | None:
        """For `table[rows, index[last]]`, which takes whole rows: those two names."""
        match node:
            case ast.Subscript(ast.Name(table), ast.Tuple([ast.Name(rows), column])) if (
                {table, rows} <= self.case.inputs.keys()
                and ast.unparse(column) == f"index[{len(self.case.shape) - 1}]"
                and self.case.inputs[rows].shape[-1] == 1
                and self.case.inputs[table].shape[-1] == self.case.shape[-1]
            ):
                return table, rows
        return None

    def text(self, node: ast.expr) -> str:
        match node:
            case ast.Call(ast.Name(name), [terms], keywords) if name in REDUCTIONS:
                return self.reduction(name, self.text(terms), self.axes(keywords))
            case ast.Subscript() if not self.block and (names := self.rows_of(node)):
                table, rows = names
                return self.widened(
                    f"F.embedding({rows}[..., 0], {table})", self.case.inputs[table]
                )
        return super().text(node)

    def statement(self, statement: ast.stmt) -> str:
        match statement:
            case ast.Assign([ast.Subscript() as target], value):
                method = "index_copy_"
            case ast.AugAssign(ast.Subscript() as target, ast.Add(), value):
                method = "index_add_"
            case _:
                return super().statement(statement)
        if not (names := self.rows_of(target)):
            raise NoFormError("only whole rows are scattered")
        table, rows = names
        values = f"{self.text(value)}.to({table}.dtype).flatten(0, -2)"
        return f"{table}.{method}(0, {rows}.flatten().long(), {values})"

    def stored(self, name: str) -> str:
        """An output's value, in its shape and format."""
        tensor, value = self.case.outputs[name], f"new_{name}"
        if tensor.dtype in SCALES_AND_CODES:
            value = f"to_{tensor.dtype}({value})"
        elif tensor.dtype in ITEM_BYTES:
            value += f".to(torch.{dtype_name(tensor.dtype)})"
        else:
            raise NoFormError(f"an output of {tensor.dtype} is not translated")
        # Reshaped last, so that the cast has the reduction's loops and can be fused with it.
        for k in range(len(self.block)):
            value += f".flatten({-2 - k}, {-1 - k})"
        return f"swizzled({value})" if tensor.is_swizzled else value


def launcher(case: Case, head: str, is_compiled: bool) -> Launcher:
    if case.op in FORMS:
        if not case.out.is_contiguous:
            return Launcher("torch", head, [f"out.copy_({case.fill_in(FORMS[case.op])})"])
        return Launcher("torch", head, [f"return {case.fill_in(FORMS[case.op])}.contiguous()"])
    translator = StageTranslator(case, is_compiled)
    lines, returned = translator.statements(), []
    for name, tensor in case.outputs.items():
        if translator.names[name] != f"new_{name}":  # It was scattered into.
            continue
        if tensor.is_contiguous and name not in case.inputs:
            returned.append(name)
        else:
            lines.append(f"{name}.copy_({translator.stored(name)})")
    values = "".join(f"{translator.stored(name)}.contiguous(), " for name in returned)
    return Launcher("torch", head, [*lines, f"return {values}"], returned)
