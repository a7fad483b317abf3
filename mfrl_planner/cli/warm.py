"""Telling the user about the wait for the compiler."""

from contextlib import AbstractContextManager

from numba.core import event

from mfrl_planner.cli.output import tell


def announcing_compilation() -> AbstractContextManager[object]:
    """Return a context within which the user is told, once, if a kernel has to be compiled."""
    return event.install_listener("numba:compile", _CompilationNotice())


class _CompilationNotice(event.Listener):
    _told = False

    def on_start(self, started: event.Event) -> None:
        if not self._told:
            self._told = True
            cached = started.data["dispatcher"].stats.cache_path is not None
            advice = (
                "later runs reuse the result"
                if cached
                else "set NUMBA_CACHE_DIR to a writable folder, or every run will"
            )
            tell(f"compiling for this computer, which takes up to a minute; {advice}")

    def on_end(self, ended: event.Event) -> None:
        """Nothing is said when compilation ends."""
