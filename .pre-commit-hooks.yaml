- id: mcpfold-check
  name: mcpfold check
  description: Fold the configured MCP Apps in memory, and check them against the host's policy.
  entry: mcpfold check
  language: python
  # Any file can be part of an app, and deleting one can break it. An unchanged app is answered from the cache.
  always_run: true
  pass_filenames: false

- id: mcpfold-check-html
  name: mcpfold check (finished pages)
  description: Check the staged HTML files as they are.
  entry: mcpfold check
  language: python
  types: [html]

- id: mcpfold-build
  name: mcpfold build
  description: Rebuild the configured MCP Apps, so that committed bundles stay current.
  entry: mcpfold build
  language: python
  always_run: true
  pass_filenames: false
