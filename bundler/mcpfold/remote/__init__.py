"""The only code that fetches from the web: `build --vendor` and `check --online`."""
