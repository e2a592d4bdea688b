"""Links and compiles JavaScript with esbuild."""
