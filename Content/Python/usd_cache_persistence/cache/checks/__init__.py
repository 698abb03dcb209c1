"""What is wrong with a cache, and how to put it right. Each module has one family of findings."""
