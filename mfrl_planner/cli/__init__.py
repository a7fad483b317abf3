"""The `mfrl` command."""
