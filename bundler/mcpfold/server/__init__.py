"""Adapters for MCP servers: publishing a bundle on one, and checking what one publishes."""
