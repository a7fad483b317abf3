"""One module for each limit. `registry` finds them; see docs/adding_a_limit.md."""
