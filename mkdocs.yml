site_name: USDCachePersistence
site_dir: build/site
strict: true
theme:
  name: readthedocs
  # The theme would otherwise load its highlighter from the internet.
  highlightjs: false
markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.highlight:
      # Shows a fence's title, which is the name of the file that the reader is to write.
      use_pygments: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Start here: index.md
  - Tutorials:
      - tutorial-cache.md
      - tutorial-world.md
  - Task guides:
      - guides/old-mesh.md
      - guides/clean-up.md
      - guides/nightly-job.md
      - guides/merge.md
      - guides/engine-upgrade.md
      - guides/testers-save.md
      - guides/renamed-saves.md
  - How it works:
      - fixing.md
      - cache.md
      - levels.md
      - pruning.md
      - files.md
      - teams.md
      - editor.md
      - report.md
      - world.md
      - saves.md
      - automation.md
      - farm.md
      - fake-unreal.md
  - Reference:
      - commands.md
      - findings.md
      - policy.md
      - api.md
      - glossary.md
      - upgrading.md
      - formats.md
      - performance.md
      - architecture.md
