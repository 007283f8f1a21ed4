"""The trained models that a survey keeps."""

import time

from selfloc_core.survey.survey import Survey


def add_model(survey: Survey, model_file: bytes) -> None:
    survey.database.execute("INSERT INTO models (trained_s, file) VALUES (?, ?)", time.time(), model_file)


def latest_model_file(survey: Survey) -> bytes | None:
    return survey.database.value("SELECT file FROM models WHERE NOT discarded ORDER BY id DESC LIMIT 1")
