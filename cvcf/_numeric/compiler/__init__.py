"""From a kernel's Python to machine code, by way of a cache on disk."""
