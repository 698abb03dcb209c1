"""A CI job: fix the project in the working directory, and list what has to be submitted."""

import json
import subprocess
import sys
from pathlib import Path

command = [sys.executable, "-m", "usd_cache_persistence", "cache", "fix", "--apply", "--json"]
process = subprocess.run(command, stdout=subprocess.PIPE, text=True)
result = json.loads(process.stdout)

# Submit these even if the job fails, since what was done is sound. Put your source control's commands here.
for action, files in result.get("changes", {}).items():
    for file in files:
        print(f"{action}: {Path(file).relative_to(Path.cwd()).as_posix()}")

if "error" in result:
    print(f"The fix could not run: {result['error']}")
for step in result.get("steps", ()):
    for error in step["errors"]:
        print(f"error: {error}")
for finding in result.get("findings", ()):
    print(f"{finding['severity']}: {finding['message']}")
sys.exit(process.returncode)
