from PySide6.QtCore import QObject, Signal

from selfloc_core.errors import USER_ERRORS, describe


class Notices(QObject):
    """Sentences for the user, on their way to whatever shows them."""

    news = Signal(str)
    problem = Signal(str)
    withdrawn = Signal(str)  # a problem that may no longer be true

    def explain(self, error: BaseException) -> None:
        """Raises the error again if it is a fault of the program's, so that its traceback is not lost."""
        if isinstance(error, USER_ERRORS):
            self.problem.emit(describe(error))
        else:
            self.problem.emit(f"SelfLoc Survey met a fault of its own: {error!r}.")
            raise error
