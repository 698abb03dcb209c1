"""Read-only views of a cache, each of which answers one question. `views.Survey` builds them as they are needed."""
