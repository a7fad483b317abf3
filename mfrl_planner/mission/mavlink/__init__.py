"""MAVLink missions: two file formats, and one interpretation of their items."""
