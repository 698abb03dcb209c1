"""What the engine does. `fake_unreal.api` is the face that Python sees.

Each package imports only those listed after it, and nothing imports in a circle, even for type annotations.

    session       one run of the editor, which puts all the others together
    play          Play In Editor, and streaming levels in and out
    persistence   Level Streaming Persistence
    levels        maps and actors, and the level that is open in the editor
    usd           both asset caches, and the stage actor (it and `levels` do not import each other)
    packages      mount points, the asset registry, loading and saving
    objects       objects in memory, their classes, garbage collection and undo
    formats       the bytes of package files
    base          the command line, config, plugins, the log, Slate and source control

`fake_unreal.values` lies between `base` and `formats`.
"""
