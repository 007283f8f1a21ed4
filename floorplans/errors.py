class PlanError(Exception):
    """A plan, area or grid that cannot be used. The message tells the user why, and what to do."""
