__version__ = "0.1.1"
ESBUILD_VERSION = "0.28.2"
