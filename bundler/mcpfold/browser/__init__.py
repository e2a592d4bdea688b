"""One stand-in host, which `verify` drives in Chromium and `preview` shows to a person."""
