"""Files, their URLs, and a record of what was read."""
