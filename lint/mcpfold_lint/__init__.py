"""Finds what a page loads and judges it under each host's policy. Never imports mcpfold."""
