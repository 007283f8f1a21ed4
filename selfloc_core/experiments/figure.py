from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from selfloc_core.experiments.catalogue import Study
from selfloc_core.files import replacing

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7")  # Okabe and Ito's, safe for colour blindness
_AXIS_LABELS = {"median_m": "median error (m)", "fix_ms": "time per fix (ms)"}


def draw_figure(results: pd.DataFrame, measure: str, study: Study, note: str, path: Path) -> None:
    """Bars for the mean over the seeds, with a whisker of one standard deviation."""
    values, series = results["value"].unique(), results["series"].unique()
    figure = Figure(figsize=(max(6.5, 0.95 * len(values)), 4.2), dpi=120, layout="constrained")
    axes = figure.subplots()
    width = 0.8 / len(series)
    for number, name in enumerate(series):
        seeds = results[results["series"] == name].groupby("value")[measure].agg(["mean", "std"]).reindex(values)
        at = np.arange(len(values)) + (number - (len(series) - 1) / 2) * width
        colour = _COLOURS[number % len(_COLOURS)]
        axes.bar(at, seeds["mean"], width, yerr=seeds["std"], capsize=2, color=colour, label=name)
    axes.set_xticks(range(len(values)), values, fontsize="small", parse_math=False)
    axes.set(title=f"{study.title}\n{note}; whiskers: ±1 SD", xlabel=study.varies, ylabel=_AXIS_LABELS[measure])
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", alpha=0.3)
    for label in figure.legend(
        loc="outside lower center", ncols=3 if len(series) == 3 else 2, frameon=False
    ).get_texts():
        label.set_parse_math(False)
    with replacing(path) as scratch:
        figure.savefig(scratch)
