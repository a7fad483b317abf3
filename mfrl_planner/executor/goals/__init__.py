"""Goals: their checks, their queue and their progress."""
