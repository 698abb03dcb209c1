"""The adapters: the only place where commands meet `unreal`."""
