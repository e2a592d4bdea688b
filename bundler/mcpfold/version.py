__version__ = "0.1.0"
ESBUILD_VERSION = "0.28.2"
