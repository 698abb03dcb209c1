"""Job templates and installed scripts name these modules, so they keep their place."""
