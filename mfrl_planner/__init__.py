"""Energy-aware trajectory planning for multirotors."""

from pkgutil import extend_path

# The generated `mfrl_planner.msg` is installed apart from a checkout's sources.
__path__ = extend_path(__path__, __name__)
