from floorplans.errors import PlanError


class InputError(Exception):
    """Something that the user can put right. The message is one sentence: what happened, and what to do."""


USER_ERRORS = (InputError, PlanError, OSError)


def describe(error: Exception) -> str:
    """The sentence to show for one of `USER_ERRORS`."""
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {str(error.strerror).lower()}."
    return str(error)
