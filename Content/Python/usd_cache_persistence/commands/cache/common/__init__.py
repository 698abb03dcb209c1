"""What the cache verbs share. A verb never imports another verb."""
