"""What the engine does. `fake_unreal.api` is the face that Python sees."""
