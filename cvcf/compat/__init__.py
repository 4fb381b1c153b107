"""Other libraries' tracker interfaces."""
