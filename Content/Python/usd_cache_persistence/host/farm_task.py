"""What a job template runs."""

import sys

from usd_cache_persistence.cli import farm_task, main

if __name__ == "__main__":
    main.prepare_process()
    sys.exit(farm_task.run_task(*sys.argv[1:]))
