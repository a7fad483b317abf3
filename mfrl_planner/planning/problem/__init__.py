"""A mission as a planning problem: its route, segments, limits and headings."""
