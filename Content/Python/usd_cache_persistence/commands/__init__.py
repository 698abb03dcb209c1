"""The command table, and the objects behind it that the console uses too."""
