from tests.survey_app.window.fixtures import (
    collected_qapp,
    demo,
    in_demo,
    nothing_left_running,
    pristine_demo,
    surveyor,
    themed_qapp,
)

__all__ = ["collected_qapp", "demo", "in_demo", "nothing_left_running", "pristine_demo", "surveyor", "themed_qapp"]
