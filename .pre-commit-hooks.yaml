- id: mcpfold-check
  name: mcpfold check
  description: Check the configured MCP Apps and servers against the host's policy.
  entry: mcpfold check
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  # Any file can be part of an app, and deleting one can break it. An unchanged app is answered from the cache.
  always_run: true
  pass_filenames: false

- id: mcpfold-check-html
  name: mcpfold check (finished pages)
  description: Check the staged HTML files as they are.
  entry: mcpfold check
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  types: [html]

- id: mcpfold-build
  name: mcpfold build
  description: Rebuild the configured MCP Apps, so that committed bundles stay current.
  entry: mcpfold build
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  always_run: true
  pass_filenames: false
