"""What a job template runs: `[--plan|--warm|--merge NUMBER] PROJECT ENGINE CACHE OUTPUT-FOLDER`."""

import sys

from usd_cache_persistence.cli import farm_task, main

if __name__ == "__main__":
    main.prepare_process()
    if sys.argv[1].startswith("--"):
        from usd_cache_persistence.cli.farm_steps import run_step

        sys.exit(run_step(*sys.argv[1:]))
    project, engine, cache, output_folder = sys.argv[1:]
    sys.exit(farm_task.run_task(project, engine, cache, output_folder))
