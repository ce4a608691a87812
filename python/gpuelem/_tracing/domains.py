"""The data that each input needs for the formula to mean something."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from operator import add, and_, floordiv, lt, mod, mul, rshift, sub

from .indexes import index_of
from .nodes import COMPARISONS, Node, constant, is_float, walk

# The magnitudes of a config's default data.
POSITIVE, FRACTION = (2.0**-6, 4.0), (2.0**-6, 1 - 2.0**-6)
POSITIONS = (0, 4096)
INTEGER_OPS: dict[str, Callable[..., int]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": floordiv,
    "%": mod,
    ">>": rshift,
    "&": and_,
    "<": lt,
    "cast": int,
    "min": min,
    "max": max,
    "?": lambda test, a, b: a if test else b,
}
KEEP_SIGN = ("+", "*", "/", "cast", "narrow", "sum", "mean", "amax", "amin", "min")


@dataclass(frozen=True)
class Domain:
    bounds: tuple[float, float] | None  # None leaves a subscript to follow its extent.
    reason: str


def source_of(node: Node) -> str | None:
    """The input whose value it is. This follows what configs do for subscripts."""
    if node.op == "load":
        return None if is_float(node.dtype) or node.dtype == "bool" else str(node.value)
    if node.op == "index":
        return source_of(node.args[0]) if node.value == ((1,), 0) else None
    if node.op not in ("?", "min", "max", "cast", "within") or is_float(node.dtype):
        return None
    first = node.args[node.op == "?"]
    return source_of(first if node.args[-1].op == "constant" else node.args[-1])


def keep_positive(node: Node, bounds: tuple[float, float], note: Callable[..., None]) -> None:
    if node.op == "load":
        note(node.value, bounds)
    elif node.op == "-" and node.args[0].op == "constant" and node.args[0].value == 1:
        keep_positive(node.args[1], FRACTION, note)
    elif node.op in KEEP_SIGN and not (node.op == "*" and is_square(node)):
        for arg in node.args:
            keep_positive(arg, bounds, note)


def is_square(product: Node) -> bool:
    """Also `(c * g) * g`, as in a running variance."""
    a, b = product.args
    return a is b or (a.op == "*" and b in a.args) or (b.op == "*" and a in b.args)


def is_weighted_log(product: Node) -> bool:
    """(1 - target) * log(1 - p), with either sign."""
    weight, other = product.args
    is_complement = weight.op == "-" and constant(1.0) in weight.args
    return is_complement and any(node.op in ("log", "log1p") for node in (other, *other.args))


def float_domains(nodes: Sequence[Node]) -> dict[str, Domain]:
    found: dict[str, Domain] = {}
    for node in nodes:

        def note(name: str, bounds: tuple[float, float], op: str = node.op) -> None:
            if name not in found or bounds == FRACTION:
                words = "between 0 and 1" if bounds == FRACTION else "positive"
                found[name] = Domain(bounds, f"{words}, for {op}")

        exponent = node.args[-1] if node.op == "pow" else None
        is_root = exponent and not (exponent.op == "constant" and exponent.value % 1 == 0)
        if is_root or node.op in ("sqrt", "rsqrt", "log", "log2"):
            keep_positive(node.args[0], POSITIVE, note)
        elif node.op == "log1p" and node.args[0].op == "negate":
            keep_positive(node.args[0].args[0], FRACTION, note)
        elif node.op == "log1p":
            keep_positive(node.args[0], POSITIVE, note)
        elif node.op == "*" and is_weighted_log(node):
            for side in node.args[0].args:
                keep_positive(side, FRACTION, partial(note, op="a cross entropy"))
    floats = {node.value for node in nodes if node.op == "load" and is_float(node.dtype)}
    return {name: domain for name, domain in found.items() if name in floats}


def outermost_loads(root: Node) -> set[Node]:
    loads: dict[Node, set[Node]] = {}
    for node in walk([root]):
        loads[node] = {node} if node.op == "load" else set().union(*(loads[a] for a in node.args))
    return loads[root]


def count_in_range(subscript: Node, extent: int) -> int | None:
    """How many values from 0 on keep a growing subscript in range: 64 for `slot // 16` of 4."""

    @cache  # A floor division uses its operand three times, and they may be nested.
    def evaluate(node: Node, value: int) -> int:
        if node.op in ("load", "constant"):
            return value if node.op == "load" else int(node.value)
        return int(INTEGER_OPS[node.op](*(evaluate(arg, value) for arg in node.args)))

    try:
        count = bisect_left(range(1 << 31), extent, key=partial(evaluate, subscript))
    except (KeyError, ZeroDivisionError):  # It is not integer arithmetic that has a value.
        return None
    return count if 0 < count < 1 << 31 else None


def integer_domains(nodes: Sequence[Node]) -> dict[str, Domain]:
    found: dict[str, Domain] = {}
    for node in nodes:
        if node.op in ("sin", "cos"):
            for load in (n for n in walk([node]) if n.op == "load" and n.dtype in ("i32", "i64")):
                found.setdefault(load.value, Domain(POSITIONS, "a position below 4096"))
        for a, b in (node.args, node.args[::-1]) if node.op in COMPARISONS else ():
            if a.op == "index" and a.free and (name := source_of(b)):
                found[name] = Domain((0, index_of(a).bounds()[1] + 1), "a position, in range")
    for node in nodes:
        if node.op == "within" and (name := source_of(node)):
            found[name] = Domain((0, node.value), "a subscript, in range")
    for node in (n for n in nodes if n.op == "within" and not source_of(n)):
        loads = outermost_loads(node)
        name = source_of(*loads) if len(loads) == 1 else None
        if name and (count := count_in_range(node.args[0], node.value)):
            known = found[name].bounds if name in found else None
            found[name] = Domain(
                (0, min(count, known[1]) if known else count), "a subscript, in range"
            )
    return found


def domains_of(roots: Sequence[Node], subscripts: Sequence[Node]) -> dict[str, Domain]:
    """`subscripts` are those that the config will have."""
    nodes = walk(roots)
    found = float_domains(nodes) | integer_domains(nodes)
    followers = filter(None, map(source_of, subscripts))
    return found | {name: Domain(None, "a subscript, in range") for name in followers}
