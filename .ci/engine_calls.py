"""Fail if an adapter calls a method on a value of unknown type: mypy cannot check that call against the engine."""

import sys

from mypy import build, main, nodes, types
from mypy.server.subexpr import get_subexpressions

ADAPTERS = ("usd_cache_persistence.engine", "usd_cache_persistence.editor")


def check_types() -> build.BuildResult:
    """Run mypy as `pyproject.toml` configures it, and keep the type of every expression."""
    sources, options = main.process_options([])
    options.preserve_asts = True
    options.export_types = True
    options.incremental = False
    return build.build(sources, options)


def unchecked_calls(result: build.BuildResult, tree: nodes.MypyFile) -> set[str]:
    found = set()
    for call in get_subexpressions(tree):
        if not isinstance(call, nodes.CallExpr) or not isinstance(call.callee, nodes.MemberExpr):
            continue
        # USD's own bindings, whose methods have capitals, have no types.
        is_usd = not call.callee.name.islower()
        receiver = types.get_proper_type(result.types.get(call.callee.expr))
        if isinstance(receiver, types.AnyType) and not is_usd:
            found.add(f"{tree.path}:{call.line}: {call.callee.name}() is called on Any, so nothing checks it")
    return found


if __name__ == "__main__":
    result = check_types()
    trees = [tree for name, tree in result.files.items() if name.startswith(ADAPTERS)]
    problems = sorted(problem for tree in trees for problem in unchecked_calls(result, tree))
    if problems:
        sys.exit("\n".join(problems))
