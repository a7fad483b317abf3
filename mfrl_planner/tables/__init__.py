"""The parsing that mission tables and log tables share: header, headings, units and numbers."""
