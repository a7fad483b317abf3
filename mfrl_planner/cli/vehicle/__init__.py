"""`mfrl vehicle`."""
