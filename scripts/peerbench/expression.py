"""The expressions that mean the same in Python, C and gpuelem: arithmetic and calls on floats."""

import ast
from collections.abc import Container

from .cases import Case, NoFormError

OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


def portable_text(
    case: Case, functions: Container[str], call: str = "{}", constant: str = "{}"
) -> str:
    """Names only the case's inputs and `functions`, so it is safe to evaluate. `call` and
    `constant` are how the peer spells a function's name and a number."""

    def text(node: ast.expr) -> str:
        match node:
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return f"({text(left)} {OPERATORS[type(operator)]} {text(right)})"
            case ast.UnaryOp(ast.USub(), operand):
                return f"(-{text(operand)})"
            case ast.Call(ast.Name(name), [argument], []) if name in functions:
                return f"{call.format(name)}({text(argument)})"
            case ast.Name(name) if name in case.inputs:
                return name
            case ast.Name(name) if name in case.params:
                return constant.format(float(case.params[name]))
            case ast.Constant(int() | float() as value):
                return constant.format(float(value))
        raise NoFormError(f"{ast.unparse(node)} is not translated")

    if not case.out.is_float or not case.inputs:
        raise NoFormError("only expressions over float tensors are translated")
    try:
        return text(ast.parse(case.expr.strip(), mode="eval").body)
    except SyntaxError as error:
        raise NoFormError("only plain arithmetic is translated") from error
