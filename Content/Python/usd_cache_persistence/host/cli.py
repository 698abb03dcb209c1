"""What the `ucp` script of an editable install of the first release runs."""

from usd_cache_persistence.cli.main import main as main
