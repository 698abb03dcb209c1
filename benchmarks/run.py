"""Measures each piece of work against its baseline, in one run, and prints the ratios."""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from pathlib import Path

import farm
import looking
import pruning
import relinking
import reports
import saves
import starting
import warming
import world
from measuring import Row
from usd_cache_persistence.base.wording import table

# Each part is given an empty folder, and yields its rows.
PARTS = {
    "first_look": starting.first_look,
    "start_up": starting.editor_start_up,
    "files": looking.large_project,
    "caches": looking.three_caches,
    "relink": relinking.plan,
    "apply_relink": relinking.apply,
    "warm": warming.unchanged_stages,
    "cold_warm": warming.new_stages,
    "shared_layer": warming.shots_of_one_set,
    "cache": pruning.plan_and_list,
    "apply": pruning.apply,
    "farm": farm.job,
    "partition": farm.sharing_out,
    "conflicts": farm.conflict_markers,
    "report": reports.reports,
    "snapshots": world.snapshots,
    "payloads": world.payloads,
    "check_saves": saves.check,
    "cell_names": saves.cell_names,
}


def _measure(name: str) -> list[Row]:
    """Run one part. Its rows also go to standard error as they come, so that a run which is cut short is of use."""
    print(f"Measuring {name}", file=sys.stderr)
    started = time.monotonic()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for row in PARTS[name](Path(folder)):
            print(f"  {row.work}: {row.measured}", file=sys.stderr)
            rows.append(row)
    print(f"  That took {time.monotonic() - started:.0f} s.", file=sys.stderr)
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    rows: list[Row] = []
    for name in names:
        rows += _measure(name)
    cells = [(row.work, row.measured, row.target, row.verdict) for row in rows]
    print("\n".join(table(("Work", "Measured", "Target", ""), cells)))
    return 1 if any(row.is_missed for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
