"""Keeps a model current from new unlabelled scans (SelfLoc, section 4.6)."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
from shapely.affinity import translate

from selfloc_core.common.progress import Report, ignore
from selfloc_core.errors import InputError
from selfloc_core.positioning.methods.radio_map import map_method_of
from selfloc_core.positioning.model import Model
from selfloc_core.positioning.replay import fingerprints, replay_buffer
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.scans.spelling import respelled
from selfloc_core.survey.survey import Pin
from selfloc_core.training.drift import ApChanges, detect_changes
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData

_SQUARE_M = 1.0  # the unlabelled scans that are located in one square are kept as one fingerprint
_TOLERANCE, _TOLERANCE_M = 1.05, 0.01  # two runs on the same labels differ by about this much


@dataclass(frozen=True)
class UpdateResult:
    changes: ApChanges
    error_before_m: float  # on held-out points of the replay buffer, without and with the new scans
    error_after_m: float
    model: Model | None  # None if it was refused for scoring worse

    @property
    def figures(self) -> str:
        return f"{self.error_before_m:.2f} m without the new scans, and {self.error_after_m:.2f} m with them"

    def accepted_model(self) -> Model:
        if self.model is None:
            raise InputError(f"The update is refused: the error at held-out points is {self.figures}.")
        return self.model


def update_model(model: Model, scans: Scans, report: Report = ignore) -> UpdateResult:
    """Trains afresh on the model's replay buffer and the new scans, whose labels are not used."""
    if model.replay is not None and not model.replay.labelled.any() and model.provenance.measured:
        raise InputError("The scans that the model was trained on have all been deleted: train a new one.")
    if model.replay is None:
        raise InputError(f"A {model.provenance.method} model cannot be updated: train selfloc or radio-map instead.")
    new = respelled(scans, model.replay.aps).where(scans.rows["role"] != Role.TEST)
    if not len(new):
        raise InputError("The table has no scans to learn from, and test scans never are: give other scans.")
    # The suffix keeps them apart from the buffer's recordings, and from those of the next update.
    suffix = f" after {model.provenance.data_sha256[:8]}"
    motion = {(name + suffix, device): samples for (name, device), samples in new.motion.items()}
    new = replace(new, motion=motion).assign(
        recording=new.rows["recording"] + suffix, role=Role.UNLABELLED.value, x=np.nan, y=np.nan
    )
    changes = detect_changes(model, new)

    stale = {*changes.moved, *changes.vanished}
    remembered = _training_data(model, model.replay.without_aps(stale), stale)
    trained = model.provenance
    options = TrainingOptions(trained.method, trained.seed, trained.signals, msgspec.to_builtins(model.method.settings))
    before = train(remembered, options, report) if trained.measured else model
    scans = remembered.scans + new
    after = train(replace(remembered, scans=scans), options, report)
    before_m, after_m = (float(candidate.held_out.errors_m.mean()) for candidate in (before, after))
    updated = map_method_of(after.method)  # the buffer has no motion to learn the stride from again
    updated.filter = replace(updated.filter, step_factors=map_method_of(model.method).filter.step_factors)
    buffer = replay_buffer(scans) + _fingerprints_by_square(after, scans.where(~scans.labelled))
    seen = np.union1d(after.seen_recordings, model.seen_recordings)
    after = replace(after, seen_recordings=seen, replay=buffer, atlas=model.atlas)
    return UpdateResult(changes, before_m, after_m, after if after_m <= _TOLERANCE * before_m + _TOLERANCE_M else None)


def _fingerprints_by_square(model: Model, scans: Scans) -> Scans:
    """Lets the next update keep what this one learned, and tells nothing of who was there, when or for how long."""
    fixes = model.locate_scans(scans)
    located = fixes["x"].notna()
    squares = (fixes.loc[located, ["x", "y"]] // _SQUARE_M).assign(floor=fixes["floor"].fillna(""))
    return fingerprints(scans.where(located), squares.groupby(["floor", "x", "y"]).ngroup().to_numpy())


def _training_data(model: Model, scans: Scans, unpinned: set[str]) -> TrainingData:
    site = model.site
    areas = {
        floor: translate(area, *origin_m)
        for floor, area, origin_m in zip(site.floors, site.areas, site.origins_m, strict=True)
        if area is not None
    }
    pins = {
        ap: Pin(site.floors[pin.floor], tuple((site.origin_of(pin.floor) + pin.xy_m).tolist()), pin.height_m)
        for ap, pin in site.pins.items()
        if ap not in unpinned
    }
    return TrainingData(scans, areas, pins, model.provenance.simulated)
