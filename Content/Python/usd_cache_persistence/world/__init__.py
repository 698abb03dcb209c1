"""World state without the engine: snapshots, retention, settings and admission."""
