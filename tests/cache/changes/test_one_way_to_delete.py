"""No code in `cache/` but the transaction can delete or overwrite a package."""

import ast

from studio import REPOSITORY

PLUGIN = REPOSITORY / "Content/Python/usd_cache_persistence"
# Whatever deletes or overwrites a file, or asks the engine to.
DESTRUCTIVE = """
    unlink remove_tree rmtree rmdir rename copyfile move write_bytes write_text replacing delete
    delete_entries evict_entries delete_packages put_back_packages set_budgets remover
    delete_asset delete_loaded_asset delete_loaded_assets delete_directory
""".split()
# None of these is given a package's file.
ALLOWED = {
    ("cache/ledger/store.py", "delete"): "ledger records",
    ("cache/ledger/store.py", "write_bytes"): "a shared ledger's digests of maps",
    ("cache/warm/bookkeeping.py", "delete"): "ledger records",
    ("cache/ledger/receipts.py", "unlink"): "the log of receipts",
    ("cache/shared_ledger.py", "unlink"): "the mark of a copy that is under way",
    ("cache/farm/shards.py", "write_bytes"): "a shard's marks",
    ("cache/farm/sweep.py", "remove_tree"): "a shard's records and local files, under Saved",
    ("cache/farm/sweep.py", "rmdir"): "a shard's folder, if it is empty",
    ("cache/farm/merge.py", "unlink"): "a shard's lock",
    ("cache/prune/budget_change.py", "set_budgets"): "the method of a transaction's step",
    ("commands/cache/common/access.py", "remover"): "handing it to a transaction",
}


def destructive_calls(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Attribute):
            owner = getattr(node.value, "id", "")
            if node.attr in DESTRUCTIVE or (
                owner in ("os", "shutil", "storage") and node.attr in ("remove", "replace", "copy")
            ):
                yield node.attr


def test_only_the_transaction_deletes_or_overwrites_packages():
    files = [file for folder in ("cache", "commands/cache") for file in (PLUGIN / folder).rglob("*.py")]
    outside = [file for file in files if file.parent.name != "changes"]
    found = {(file.relative_to(PLUGIN).as_posix(), call) for file in outside for call in destructive_calls(file)}
    assert found == ALLOWED.keys()
