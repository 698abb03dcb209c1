"""What an editor has before it has any object: its command line, config, plugins, log, windows and source control."""
