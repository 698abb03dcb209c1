# These run the tools of the active environment, so they are the versions that `.ci/lint` uses. See CONTRIBUTING.md.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        types: [python]
        pass_filenames: false
      - id: lint-imports
        name: imports go down only
        entry: lint-imports
        language: system
        types: [python]
        pass_filenames: false
