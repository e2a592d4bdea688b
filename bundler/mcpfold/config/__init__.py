"""The apps, servers and settings in mcpfold.toml, or under [tool.mcpfold] in pyproject.toml."""
