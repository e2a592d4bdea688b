__version__ = "0.2.0"
ESBUILD_VERSION = "0.28.2"
