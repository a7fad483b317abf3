"""The wind and the air on the command line."""
