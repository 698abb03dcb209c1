"""Entry for -run=pythonscript and -ExecutePythonScript. It takes the arguments of `ucp`."""

import sys

if __name__ == "__main__":
    from usd_cache_persistence.editor import commandlet

    commandlet.main(sys.argv[1:])
