"""The conditions of each study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

from selfloc_core.errors import InputError
from selfloc_core.experiments.catalogue import Preset
from selfloc_core.experiments.conditions import Condition, LabelUnit, Perturbation, Recipe
from selfloc_core.positioning.methods.neural.augmentations import Name
from selfloc_core.positioning.methods.registry import METHODS, Signals
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.channels import Channels
from selfloc_core.training.options import TrainingOptions

PAPER = "selfloc-paper"
_SIZED_BY_PRESET = (PAPER, "supervised")
_PRESETS: dict[Preset, dict[str, Any]] = {
    Preset.REDUCED: {
        "width": 64,
        "layers": 2,
        "dropout": 0,
        "learning_rate": 1e-3,
        "pretraining_epochs": 60,
        "epochs": 100,
    },
    Preset.FULL: {},
}
_ALL_AND_A_TENTH = (1.0, 0.1)
_MAX_PHONES = 3
_MAX_AP_COUNTS = 7


@dataclass(frozen=True)
class StudyDesigns:
    """Has a method for each name in `STUDIES`."""

    training: Scans
    test: Scans
    preset: Preset
    settings: Mapping[str, Any]  # for SelfLoc's network, over the preset's

    def labels(self) -> Iterator[Condition]:
        for method in _SIZED_BY_PRESET:
            for by in LabelUnit:
                for share in (0.01, 0.05, 0.1, 0.5, 0.75, 1.0):
                    recipe = replace(self._recipe(method, share), labels_by=by if share < 1 else LabelUnit.POINTS)
                    yield Condition(f"{method}, share of {by}", f"{share:.0%}", recipe)

    def modules(self) -> Iterator[Condition]:
        yield from self._variants(
            {
                "both": {},
                "no temporal": {"temporal_weight": 0},
                "no contextual": {"contextual_weight": 0},
                "none": {"pretraining_epochs": 0},
            }
        )
        for share in _ALL_AND_A_TENTH:
            yield Condition(_labelled(share), "supervised only", self._recipe("supervised", share))

    def horizon(self) -> Iterator[Condition]:
        return self._variants({str(k): {"horizon": k} for k in range(2, 7)})

    def augmentations(self) -> Iterator[Condition]:
        return self._variants({"nothing": {}} | {name: {"without": [name]} for name in get_args(Name)})

    def pretraining(self) -> Iterator[Condition]:
        variants: dict[str, dict[str, Any]] = {
            "none": {"pretraining_epochs": 0},
            "as the preset": {},
            "10 epochs": {"pretraining_epochs": 10},
            "up to 300 epochs": {"pretraining_epochs": 300},
            "temperature 0.5": {"temperature": 0.5},
            "strength 0.2": {"strength": 0.2},
            "frozen encoder": {"freeze_encoder": True},
        }
        for share, by in ((0.1, LabelUnit.POINTS), (0.01, LabelUnit.SCANS)):
            for name, settings in variants.items():
                yield Condition(
                    f"{share:.0%} of {by}", name, replace(self._recipe(PAPER, share, settings), labels_by=by)
                )

    def cells(self) -> Iterator[Condition]:
        for cell_m in (0.5, 1, 2, 3, 4):
            yield Condition(PAPER, f"{cell_m} m", replace(self._recipe(), cell_m=cell_m))

    def modality(self) -> Iterator[Condition]:
        if len(self._signals()) < 2:
            raise InputError("This study needs a survey with both RTT and RSSI.")
        recipe = self._recipe()
        for signals in (Signals.RSSI, Signals.RTT, Signals.BOTH):
            yield Condition(PAPER, signals.value, replace(recipe, options=replace(recipe.options, signals=signals)))

    def aps(self) -> Iterator[Condition]:
        heard = int((self.test.times_heard > 0).sum())
        for count in sorted({-(-heard * step // _MAX_AP_COUNTS) for step in range(1, _MAX_AP_COUNTS + 1)}):
            yield Condition(PAPER, str(count), self._recipe(), Perturbation(aps=count))

    def methods(self) -> Iterator[Condition]:
        for share in (1.0, 0.5, 0.1):
            for method in self._usable_methods():
                yield Condition(_labelled(share), method, self._recipe(method, share))

    def timing(self) -> Iterator[Condition]:
        for method in self._usable_methods():
            yield Condition("one scan at a time", method, self._recipe(method))

    def phones(self) -> Iterator[Condition]:
        trained, tested = (s.rows.loc[s.labelled, "device"].value_counts() for s in (self.training, self.test))
        phones = [phone for phone in trained.index if phone in tested.index][:_MAX_PHONES]
        if len(phones) < 2:
            raise InputError("This study needs two phones that have both training and test scans: try `offsets`.")
        for training_phone in phones:
            for test_phone in phones:
                recipe = replace(self._recipe(), phone=training_phone)
                yield Condition(
                    f"trained on phone {training_phone}", f"phone {test_phone}", recipe, Perturbation(phone=test_phone)
                )

    def offsets(self) -> Iterator[Condition]:
        for method in (PAPER, "selfloc", "knn"):
            for range_m, rssi_db in ((0, 0), (0, -8), (1, 0), (3, 0), (3, -8)):
                perturbation = Perturbation(range_offset_m=range_m, rssi_offset_db=rssi_db)
                yield Condition(method, f"{range_m} m, {rssi_db} dB", self._recipe(method), perturbation)

    def _variants(self, variants: Mapping[str, Mapping[str, Any]]) -> Iterator[Condition]:
        for share in _ALL_AND_A_TENTH:
            for name, settings in variants.items():
                yield Condition(_labelled(share), name, self._recipe(PAPER, share, settings))

    def _recipe(self, method: str = PAPER, share: float = 1.0, varied: Mapping[str, Any] | None = None) -> Recipe:
        settings = {**_PRESETS[self.preset], **self.settings, **(varied or {})} if method in _SIZED_BY_PRESET else {}
        return Recipe(TrainingOptions(method, settings=settings), share)

    def _signals(self) -> set[Signals]:
        channels = Channels.asked_in(self.training)
        return {signal for signal, aps in ((Signals.RTT, channels.rtt), (Signals.RSSI, channels.rssi)) if aps}

    def _usable_methods(self) -> list[str]:
        signals = self._signals()
        return [name for name, entry in METHODS.items() if signals.issuperset(entry.needs)]


def _labelled(share: float) -> str:
    return f"{share:.0%} of points labelled"
