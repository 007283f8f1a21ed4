import os
from pathlib import Path

import pytest
from hypothesis import settings

from selfloc_core.survey.survey import Survey

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def feng():
    """The folder of Feng, Nguyen and Luo's public RTT data set, which is not part of this repository."""
    if not (PUBLIC_DATA / "feng").is_dir():
        pytest.skip("the Feng data set is not in ../shared/data/feng")
    return PUBLIC_DATA / "feng"


@pytest.fixture
def survey(tmp_path):
    with Survey.create(tmp_path / "site.survey") as survey:
        yield survey
