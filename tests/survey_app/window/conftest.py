from tests.android_bridge.android_fixtures import adb, android, build, java_phone
from tests.survey_app.window.fixtures import (
    collected_qapp,
    demo,
    guided,
    in_blank,
    in_demo,
    nothing_left_running,
    pristine_demo,
    surveyor,
    themed_qapp,
)

__all__ = [
    "adb",
    "android",
    "build",
    "collected_qapp",
    "demo",
    "guided",
    "in_blank",
    "in_demo",
    "java_phone",
    "nothing_left_running",
    "pristine_demo",
    "surveyor",
    "themed_qapp",
]
