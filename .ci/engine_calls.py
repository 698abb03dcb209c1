"""Fails if an adapter calls a method on a value of unknown type: mypy cannot check that call against the engine."""

import sys

from mypy import build, main, nodes, types
from mypy.server.subexpr import get_subexpressions

ADAPTERS = ("usd_cache_persistence.engine", "usd_cache_persistence.editor")

sources, options = main.process_options([])
options.preserve_asts = options.export_types = True
options.incremental = False
result = build.build(sources, options)
unchecked = {
    f"{tree.path}:{call.line}: {call.callee.name}() is called on Any, so nothing checks it"
    for name, tree in result.files.items()
    if name.startswith(ADAPTERS)
    for call in get_subexpressions(tree)
    if isinstance(call, nodes.CallExpr) and isinstance(call.callee, nodes.MemberExpr)
    # USD's own bindings have no types.
    if call.callee.name.islower()
    if isinstance(types.get_proper_type(result.types.get(call.callee.expr)), types.AnyType)
}
sys.exit("\n".join(sorted(unchecked)) or None)
