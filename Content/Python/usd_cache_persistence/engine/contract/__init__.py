"""The self-test's checks. They run on the headless engine and in a real editor alike."""
