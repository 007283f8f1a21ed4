"""Trains the network of filter/rescoring.py: python -m tests.benchmarks.rescorer PUBLIC_DATA [--write]

It learns from UJIIndoorLoc's training file, and from the mall's walks that are not held out. Part of a survey makes a
map, and the network learns to place the other scans on it. Without --write, each third of the mall's floors is left
out of training in turn, to show what the network gains on floors that it has not seen.
"""

from pathlib import Path

import numba
import numpy as np
import pandas as pd
import shapely
import torch
import typer
from scipy.spatial import KDTree

from selfloc_core.exchange.importing import read_incoming
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.site import floor_of, floors_apart
from selfloc_core.positioning.filter.parameters import Parameters, Weights
from selfloc_core.positioning.filter.pyramid import rssi_tables
from selfloc_core.positioning.filter.rescoring import STRONGEST_RADIOS, features_of
from selfloc_core.positioning.filter.rssi_match import Heard, match_knots
from selfloc_core.positioning.radio_map.cell_grid import CellGrid
from selfloc_core.positioning.radio_map.phone_offsets import levelled_strengths
from selfloc_core.positioning.radio_map.rssi_map import RESCORER_FILE, WALKED_SHRINKAGE, RssiMap, lattice
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.training_data import TrainingData
from tests.benchmarks.mall import read_mall

HEADER = "Written by tests/benchmarks/rescorer.py. docs/accuracy.md credits the data that it learned from."
THIRDS = (["B1", "F1", "F2"], ["F3", "F4", "F5"], ["F6", "F7", "F8"])
MALL_SPLITS, ASKED_WALK_SHARE = 40, 0.1
CAMPUS_SPLITS, SCANS_PER_CAMPUS_SPLIT, ASKED_POINT_SHARE = 30, 500, 0.15
PARTS, SCANS_PER_PART, PART_REACH_M, FLOOR_HEIGHT_M, MIN_POINTS = 300, 50, (12, 30), 10, 12
KEPT_RADIO_SHARES = (1, 1, 0.5, 0.25)  # other sites have fewer,
GAIN_SD_DB = 3.0  # and other phones read higher or lower
MAX_AWAY_FROM_POINTS_M = 12.0
CANDIDATES, SAMPLING_POWER = 64, 0.4
NETWORKS, UNITS, STEPS, BATCH = 3, 16, 3000, 32
LEARNING_RATE, WEIGHT_DECAY, OUTPUT_SCALE = 0.008, 0.2, 10.0
LABEL_ERROR_M, ERROR_COST_PER_M = 2.5, 0.1

compiled_match, compiled_features = (numba.njit(step, error_model="numpy") for step in (match_knots, features_of))


def dataset_of(scans, areas):
    return Dataset.of(scans, TrainingData(scans, areas).site(TrainingOptions("radio-map")))


def examples(data, levelled, surveyed, asked, rng):
    """For each of the `asked` rows, some of the knots that it matches on a map of the `surveyed` ones."""
    radios = np.flatnonzero(rng.random(levelled.shape[1]) < rng.choice(KEPT_RADIO_SHARES))
    strengths, targets, parameters = levelled[surveyed][:, radios], data.targets[surveyed], Parameters()
    grid = CellGrid.under(data.stream.site, targets, walked=data.walked)
    rssi = RssiMap.fit(strengths, targets, data.stream.recording[surveyed], grid, walked=data.walked)
    knots_m, corners, shares = lattice(grid, float(rssi.spacing_m))
    if len(knots_m) <= CANDIDATES:
        return
    prior = np.bincount(corners.ravel(), (shares * np.exp(grid.log_prior)[:, None]).ravel()) + 1e-9
    tables, known = rssi_tables(rssi, knots_m), strengths.count_nonzero(axis=0) > 1
    for scan, target in zip(data.stream.strengths[asked][:, radios].toarray(), data.targets[asked], strict=True):
        if not len(heard := np.flatnonzero(scan * known).astype(np.uint32)):
            continue
        heard = Heard(heard, np.maximum(scan[heard] + rng.integers(2) * rng.normal(0, GAIN_SD_DB), 1, dtype=np.float32))
        match = compiled_match(tables, heard, parameters)
        # Priority sampling: each knot that is drawn is weighted by one over its chance of being drawn.
        odds = prior * np.exp(SAMPLING_POWER * match.score)
        priorities = odds / rng.random(len(odds))
        *knots, runner_up = np.argpartition(-priorities, CANDIDATES)[: CANDIDATES + 1]
        log_prior = np.log(prior[knots] / np.minimum(odds[knots] / priorities[runner_up], 1))
        of_knots, *by_radio = features_last(compiled_features(tables, heard, match, np.array(knots, np.uint32)))
        yield (
            of_knots,
            *map(padded, by_radio),
            log_prior + Weights().wifi_scan * match.score[knots],
            knots_m[knots, :2] - target[:2],
        )


def features_last(features):
    return features._replace(of_knots=features.of_knots.T, of_pairs=features.of_pairs.swapaxes(1, 2))


def padded(by_radio):
    kept = by_radio[:STRONGEST_RADIOS]
    return np.pad(kept, [(0, STRONGEST_RADIOS - len(kept))] + [(0, 0)] * (kept.ndim - 1)).astype(np.float16)


def mall_examples(folder, survey, floors, rng):
    """Each floor alone, with its walkable area, and then all together with none. Whole walks are held out."""
    areas = {floor: shapely.from_geojson((folder / floor / "area.geojson").read_text()) for floor in floors}
    for part in [*([floor] for floor in floors), floors]:
        data = dataset_of(survey.where(survey.rows["floor"].isin(part)), areas if len(part) == 1 else {})
        for _ in range(MALL_SPLITS):
            asked = (rng.random(len(data) + 1) < ASKED_WALK_SHARE)[data.stream.recording]
            yield from examples(data, data.stream.strengths, ~asked, asked, rng)


def campus_examples(path, rng):
    """From the whole campus, and from small parts that stand for small sites. Phones and a few points are held out."""
    data = dataset_of(read_incoming(path).scans, {})
    data = data.where(data.stream.has_signal)
    levelled, floor, phone = levelled_strengths(data), floor_of(data.targets), data.stream.phone
    where = floors_apart(data.targets[:, :2], floor)
    point = np.unique(where, axis=0, return_inverse=True)[1]
    for reach_m in [np.inf] * CAMPUS_SPLITS + rng.uniform(*PART_REACH_M, PARTS).tolist():
        middle = rng.integers(len(data))
        inside = np.hypot(*(where - where[middle])[:, :2].T) + FLOOR_HEIGHT_M * np.abs(floor - floor[middle]) < reach_m
        other_phone = np.isin(phone, rng.permutation(np.unique(phone[inside]))[::4])
        surveyed = inside & ~other_phone & (rng.random(len(data)) > ASKED_POINT_SHARE)[point]
        if len(np.unique(point[surveyed])) >= MIN_POINTS:
            asked = np.flatnonzero(inside & other_phone)
            asked = asked[KDTree(where[surveyed]).query(where[asked])[0] < MAX_AWAY_FROM_POINTS_M]
            count = SCANS_PER_CAMPUS_SPLIT if np.isinf(reach_m) else SCANS_PER_PART
            yield from examples(data, levelled, surveyed, rng.permutation(asked)[:count], rng)


def stacked(rows):
    return [torch.from_numpy(np.stack(column)).float() for column in zip(*rows, strict=True)]


def corrections_for(features, weights):
    """As in the filter, but for a batch, and with the features along the last axis."""
    of_knots, of_radios, of_pairs, shares = features
    by_knot, by_radio, by_pair, output = weights.T.split([each.shape[-1] for each in features[:3]] + [1])
    hidden = (of_knots @ by_knot)[:, None] + (of_radios @ by_radio)[:, :, None] + of_pairs @ by_pair
    return (shares[:, None] @ (hidden.relu() @ output[0]))[:, 0]


def outcome(rows, weights):
    """Minus the log-probability of being near each label, and the error of the posterior's geometric median."""
    *features, plain, offsets_m = stacked(rows)
    log_posterior = (plain + Weights().wifi_scan * corrections_for(features, weights)).log_softmax(1)
    log_weights = log_posterior
    for _ in range(4):
        error_m = log_weights.softmax(1)[:, None] @ offsets_m
        log_weights = log_posterior - ((offsets_m - error_m).square().sum(2) + 4).log() / 2
    return -(log_posterior - offsets_m.norm(dim=2) / LABEL_ERROR_M).logsumexp(1), error_m[:, 0].norm(dim=1)


def standardizing(rows):
    """From weights for features of zero mean and unit variance, which train well, to weights for the real ones."""
    of_knots, of_radios, of_pairs, shares, *_ = stacked(rows)
    columns = [part.flatten(0, -2) for part in (of_knots, of_radios[shares > 0], of_pairs[shares > 0])]
    mean, sd = (torch.cat([summary(part, 0) for part in columns]) for summary in (torch.mean, torch.std))
    constant = sd.argmin()
    mean[constant], sd[constant] = 0, 1
    matrix = torch.diag(1 / sd)
    matrix[:, constant] -= mean / sd
    return torch.block_diag(matrix, torch.tensor(OUTPUT_SCALE))


def fit(rows, seed):
    rng = np.random.default_rng(seed)
    to_real = standardizing([rows[i] for i in rng.integers(len(rows), size=2000)])
    weights = torch.tensor(rng.normal(0, 0.1, (UNITS, len(to_real))), dtype=torch.float32, requires_grad=True)
    optimizer = torch.optim.AdamW([weights], weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=STEPS, pct_start=0.15)
    for batch in rng.integers(len(rows), size=(STEPS, BATCH)):
        surprise, error_m = outcome([rows[i] for i in batch], weights @ to_real)
        optimizer.zero_grad()
        (surprise + ERROR_COST_PER_M * error_m).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights, 2)
        optimizer.step()
        schedule.step()
    return (weights @ to_real).detach()


def fit_several(rows):
    """Their mean is one network with all of their units."""
    weights = torch.vstack([fit(rows, seed) for seed in range(NETWORKS)])
    weights[:, -1] /= NETWORKS
    return weights


def mean_error_m(rows, weights):
    return torch.cat([outcome(rows[i : i + BATCH], weights)[1] for i in range(0, len(rows), BATCH)]).mean().item()


def all_examples(folder):
    rng, survey = np.random.default_rng(0), read_mall(folder / "mall")[0]
    thirds = {" ".join(floors): list(mall_examples(folder / "mall", survey, floors, rng)) for floors in THIRDS}
    return list(campus_examples(folder / "ujiindoorloc" / "trainingData.csv.gz", rng)), thirds


def main(folder: Path, write: bool = False) -> None:
    campus, thirds = all_examples(folder)
    if write:
        weights = fit_several(sum(thirds.values(), campus))
        np.savetxt(RESCORER_FILE, weights, "%.5g", ",", header=HEADER)
        return
    errors_m = {}
    for name, unseen in thirds.items():
        weights = fit_several(sum((rows for rows in thirds.values() if rows is not unseen), campus))
        weights[:, -1] *= WALKED_SHRINKAGE
        errors_m[name] = {"plain": mean_error_m(unseen, 0 * weights), "rescored": mean_error_m(unseen, weights)}
    print(pd.DataFrame(errors_m).round(2))


if __name__ == "__main__":
    typer.run(main)
