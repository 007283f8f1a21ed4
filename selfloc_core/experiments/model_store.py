"""Trains a study's models on every core, and keeps each one so that no model is trained twice."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

import msgspec
import pandas as pd
import shapely
from threadpoolctl import threadpool_limits

from floorplans.job import Job
from selfloc_core.common.progress import Progress, Report
from selfloc_core.experiments.conditions import Recipe
from selfloc_core.positioning.file import model_to_bytes, write_model
from selfloc_core.positioning.methods.registry import method_class
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData


class ModelStore:
    """A model's file is named for its data and its recipe, so studies share models and resume where they stopped."""

    def __init__(self, folder: Path, data: TrainingData) -> None:
        self._folder = folder
        self._data = data
        self._data_digest = hashlib.sha256(data.scans.readings.tobytes())
        self._data_digest.update(pd.util.hash_pandas_object(data.scans.rows).to_numpy().tobytes())
        areas = {floor: shapely.to_wkt(area) for floor, area in data.areas.items()}
        self._data_digest.update(msgspec.json.encode([data.scans.aps, areas, data.pins]))

    def path(self, recipe: Recipe) -> Path:
        digest = self._data_digest.copy()
        every_setting = msgspec.to_builtins(recipe.options.method_settings())
        digest.update(msgspec.json.encode(replace(recipe, options=replace(recipe.options, settings=every_setting))))
        return self._folder / f"{recipe.options.method}-{digest.hexdigest()[:16]}.model"

    def train_missing(self, recipes: Sequence[Recipe], workers: int | None, report: Report) -> None:
        wanted = {self.path(recipe): recipe for recipe in recipes}
        missing = {path: recipe for path, recipe in wanted.items() if not path.exists()}
        self._folder.mkdir(parents=True, exist_ok=True)
        done = len(wanted) - len(missing)
        report(Progress("Training models", done, len(wanted)))
        idle = SimpleQueue[Job]()

        def train_in_job(path: Path) -> None:
            job = idle.get()
            try:
                job.run(_train, self._data, missing[path], path)
            finally:
                idle.put(job)

        with ThreadPoolExecutor(workers := workers or os.cpu_count() or 1) as pool, ExitStack() as jobs:
            for _ in range(workers):
                idle.put(jobs.enter_context(closing(Job("Training", "run again with fewer --workers"))))
            for count, trained in enumerate(as_completed(pool.submit(train_in_job, p) for p in missing), done + 1):
                trained.result()
                report(Progress("Training models", count, len(wanted)))


def _train(data: TrainingData, recipe: Recipe, path: Path) -> None:
    method_class(recipe.options.method)  # loads the method's libraries, so that the limit below reaches them
    with threadpool_limits(1):
        model = train(replace(data, scans=recipe.training_scans(data.scans)), recipe.options)
    write_model(model_to_bytes(model), path)
