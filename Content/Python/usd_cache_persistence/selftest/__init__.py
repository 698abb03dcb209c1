"""The engine contract: runs on the headless engine and in a real editor alike."""
