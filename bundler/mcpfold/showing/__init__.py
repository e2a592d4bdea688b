"""`verify` and `preview`, which show an app, a finished page or a server's views in the stand-in host."""
