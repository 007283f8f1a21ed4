from tests.survey_app.window.fixtures import demo, in_demo, nothing_left_running, pristine_demo, surveyor, themed_qapp

__all__ = ["demo", "in_demo", "nothing_left_running", "pristine_demo", "surveyor", "themed_qapp"]
