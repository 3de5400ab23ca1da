"""Compiling libraries into an index. This package may import whatever it needs."""
