"""Uses the Python API to say which stages take the most space. It runs in any Python, with no editor."""

import sys

import usd_cache_persistence as ucp


def describe(row: ucp.StageRow) -> str:
    return f"{row.stage} uses {(row.bytes or 0) / 1000:.1f} kB, and is {row.state}."


def main(project: str) -> int:
    try:
        cache = ucp.open_cache(project=project)
        rows = cache.stages().stages
        plan = cache.prune()
    except ucp.UcpError as error:
        print(error, file=sys.stderr)
        return 1
    for row in sorted(rows, key=lambda row: row.bytes or 0, reverse=True)[:10]:
        print(describe(row))
    print(f"A prune would remove {len(plan.remove)} of {len(cache.list())} entries.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if len(sys.argv) > 1 else "."))
