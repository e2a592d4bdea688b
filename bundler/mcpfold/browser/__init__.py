"""The stand-in host, the driver that runs a page in it, and the engine that turns what was seen into findings."""
