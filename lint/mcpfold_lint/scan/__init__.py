"""One scanner per language, each turning text into `Load` and `Use` records."""
