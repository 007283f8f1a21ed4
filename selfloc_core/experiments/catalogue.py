"""The names of the studies and presets. Listing them imports nothing heavy."""

from dataclasses import dataclass
from enum import StrEnum


class Preset(StrEnum):
    REDUCED = "reduced"
    FULL = "full"


@dataclass(frozen=True)
class Study:
    title: str
    varies: str
    timed: bool = False


STUDIES = {
    "labels": Study("Share of labels (5.2.1)", "labelled"),
    "modules": Study("Each contrasting module off (5.2.2)", "pretraining"),
    "horizon": Study("Steps predicted (5.2.3)", "K"),
    "augmentations": Study("Each augmentation off (5.2.4)", "left out"),
    "cells": Study("Labels coarsened to cells (5.2.5)", "cell size"),
    "modality": Study("RTT, RSSI or both (5.2.6)", "signals"),
    "aps": Study("APs removed at test time (5.2.7)", "APs heard"),
    "methods": Study("All methods (5.3.1)", "method"),
    "timing": Study("Time per live fix (5.3.2)", "method", timed=True),
    "phones": Study("One phone against another (5.3.3)", "tested on"),
    "offsets": Study("Offsets injected into the test scans (after 5.3.3)", "injected"),
    "pretraining": Study("Other ways to pretrain", "pretraining"),
}
