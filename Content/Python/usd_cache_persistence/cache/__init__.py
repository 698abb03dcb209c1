"""The cache's policy. It looks through a `Source`, and changes through a `Writer`."""
