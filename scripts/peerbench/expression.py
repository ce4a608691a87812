"""A formula as a peer's source. Only known names, functions and operators get there, so the result
is safe to evaluate."""

import ast
from collections.abc import Container

from .cases import Case, NoFormError

OPERATORS: dict[type[ast.AST], str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
BIT_OPERATORS = {ast.BitAnd: "&", ast.RShift: ">>"}
COMPARISONS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}


def parse(case: Case) -> list[ast.stmt]:
    """`c ? a : b` is read as `c if a else b`, which has the same precedence."""
    if not case.inputs:
        raise NoFormError("only expressions over tensors are translated")
    try:
        return ast.parse(case.expr.strip().replace("?", " if ").replace(":", " else ")).body
    except SyntaxError as error:
        raise NoFormError("only plain arithmetic is translated") from error


class Translator:
    """`call` and `constant` are how the peer spells a function's name and a number. A peer that
    lists `where` gets it for `?:`."""

    def __init__(
        self, case: Case, functions: Container[str], call: str = "{}", constant: str = "{}"
    ) -> None:
        self.case, self.functions, self.call, self.constant = case, functions, call, constant
        self.names = {name: constant.format(float(value)) for name, value in case.params.items()}
        self.names |= {name: name for name in case.inputs}

    def text(self, node: ast.expr) -> str:
        text = self.text
        match node:
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return f"({text(left)} {OPERATORS[type(operator)]} {text(right)})"
            case ast.BinOp(left, operator, ast.Constant(int() as bits)) if (
                type(operator) in BIT_OPERATORS
            ):
                return f"({text(left)} {BIT_OPERATORS[type(operator)]} {bits})"
            case ast.Compare(left, [comparison], [right]) if type(comparison) in COMPARISONS:
                return f"({text(left)} {COMPARISONS[type(comparison)]} {text(right)})"
            case ast.UnaryOp(ast.USub(), operand):
                return f"(-{text(operand)})"
            case ast.IfExp(chosen, condition, other) if "where" in self.functions:
                return f"where({text(condition)}, {text(chosen)}, {text(other)})"
            case ast.Call(ast.Name(name), arguments, []) if name in self.functions:
                return f"{self.call.format(name)}({', '.join(map(text, arguments))})"
            case ast.Name(name) if name in self.names:
                return self.names[name]
            case ast.Constant(int() | float() as value):
                return self.constant.format(float(value))
        raise NoFormError(f"{ast.unparse(node)} is not translated")

    def statement(self, statement: ast.stmt) -> str:
        """Python that leaves the value in `new_NAME`."""
        match statement:
            case ast.Assign([ast.Name(name)], value):
                pass
            case ast.Expr(value):
                name = "out"
            case _:
                raise NoFormError("only plain assignments are translated")
        line = f"new_{name} = {self.text(value)}"
        self.names[name] = f"new_{name}"
        return line

    def statements(self) -> list[str]:
        return [self.statement(statement) for statement in parse(self.case)]

    def expression(self) -> str:
        match parse(self.case):
            case [ast.Expr(value)]:
                return self.text(value)
        raise NoFormError("it is not a single expression")
