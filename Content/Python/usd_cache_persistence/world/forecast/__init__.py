"""What the engine would do with each part of a payload in today's project: restore it, drop it, or crash on it.

`levels` goes through a payload's levels and actors, `records` through the properties of each object, and `values`
through what those hold, with `references` and `conversions`. `columns` gets the values out of many records at once.
Each gives `remarks`.
"""
