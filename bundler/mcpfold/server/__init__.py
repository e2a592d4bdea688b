"""MCP servers: publishing a page on one, talking to one, and checking what one publishes.

The client is our own because it must work beside every line of the Python SDK, whose clients differ, and with none
installed. It also shows each message as the server sent it, where an SDK's models would drop or mend fields.
"""
