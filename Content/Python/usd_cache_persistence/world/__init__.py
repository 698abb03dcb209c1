"""World state without the engine: payloads, snapshot files, retention and settings."""
