"""How the rest of `cache` reaches a cache: a `Source` reads it, a `Writer` adds to it, and a `Remover` takes away."""
