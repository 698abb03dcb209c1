"""World Partition cells. A save knows a cell only by a hash of its readable name, which starts with the map's name.

`hashes` computes that hash and searches for the name behind one. `logs` finds the engine's streaming generation logs,
which alone tell which cell holds an actor. `catalogue` answers from both, and `moves` puts records into the right cell.
"""
