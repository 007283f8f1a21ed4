"""The whole graph: from a phone's scans and its state, to its fix and its next state."""

import math
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper

from selfloc_core.exchange.onnx_model.bayes import initial_state, run_filter
from selfloc_core.exchange.onnx_model.fixes import Estimate, fix_of
from selfloc_core.exchange.onnx_model.stream import Recent
from selfloc_core.exchange.onnx_model.tracing import (
    Operand,
    Tensor,
    Tree,
    branch,
    call,
    concatenate,
    constant,
    cumsum,
    full,
    leaves,
    mapped,
    model_of,
    op,
    repeat,
    usual_type,
)
from selfloc_core.positioning.features.site import NEW_PHONE, UNNAMED_PHONE
from selfloc_core.positioning.filter.network import NetworkEstimate
from selfloc_core.positioning.methods.neural.default import DefaultMethod
from selfloc_core.positioning.methods.neural.scaling import WRONG_FLOOR_M
from selfloc_core.positioning.methods.neural.student import ONE_PLACE_S
from selfloc_core.positioning.methods.radio_map import MapMethod
from selfloc_core.positioning.model import Model

_NO_ESTIMATE = Estimate(np.zeros(2), 0, math.inf, np.zeros((2, 1)))


class _Track(NamedTuple):
    recent: Recent
    filter: Any  # empty for a model that is a network alone


def tracker_graph(model: Model, network: onnx.ModelProto | None) -> onnx.ModelProto:
    """`network` takes a window of signals to a target."""
    site, method = model.site, model.method

    def build(scans: Tensor, times: Tensor, state: Tensor, phone: Tensor) -> dict[str, tuple[Tensor, list[Any]]]:
        count = op("Shape", scans)[0]
        times_s = _given(times, lambda: full(count, constant(math.nan, np.float64)))
        times_s, phone = op("Reshape", times_s, count[None]), _given(phone, lambda: UNNAMED_PHONE)
        start = _Track(Recent.empty(site, method.history_scans + 1), ())
        offsets: Operand = 0.0
        if isinstance(method, MapMethod):
            phones = np.r_[np.arange(len(site.phones)), NEW_PHONE, UNNAMED_PHONE]  # so that each is at its own index
            offsets = constant(method.phone_offsets[np.maximum(phones, -1)][:, site.channels.by_modality(0, 1)])[phone]
            probability = method.filter.offset_probability(phones)
            log_odds = constant(np.log(probability / (1 - probability)))[phone]
            start = start._replace(filter=initial_state(method.filter.moving, log_odds))

        def step(number: Tensor, before: tuple[_Track, Estimate]) -> tuple[_Track, Estimate]:
            recent = before[0].recent.followed_by(scans[number], times_s[number], offsets, site)
            return _advanced(model, network, before[0]._replace(recent=recent))

        signature = _signature(model)
        track = _unpacked(_given(state, lambda: [0.0]), signature, start)
        track, estimate = repeat(count, step, (track, _NO_ESTIMATE))
        return fix_of(model, track.recent, estimate) | {"next_state": (_packed(track, signature), ["next_size"])}

    inputs = [
        helper.make_tensor_value_info("scans", TensorProto.FLOAT, ["count", len(site.columns)]),
        _optional("times", TensorProto.DOUBLE, ["count"]),
        _optional("state", TensorProto.FLOAT, ["size"]),
        _optional("phone", TensorProto.INT64, []),
    ]
    return model_of(inputs, build)


def _advanced(model: Model, network: onnx.ModelProto | None, track: _Track) -> tuple[_Track, Estimate]:
    method, recent = model.method, track.recent
    if not isinstance(method, MapMethod):
        assert network
        target = call(network, recent.window(method.settings.window, math.inf)[None])[0]
        return track, _NO_ESTIMATE._replace(xy_m=target[:2], floor=target[2:].argmax(), radius_m=1.0)
    estimates = None
    if network and isinstance(method, DefaultMethod):
        target = call(network, recent.window(method.settings.network.window, ONE_PLACE_S)[None])[0]
        floor_miss_m = WRONG_FLOOR_M * (1 - target[2:].clip(0, 1))
        estimates = NetworkEstimate._make([target[:2], floor_miss_m, method.network_per_m])
    state, estimate = run_filter(
        method.filter.moving, track.filter, recent, estimates, tracking=method.settings.tracking
    )
    return _Track(recent, state), estimate


def _optional(name: str, element: int, shape: list[str]) -> onnx.ValueInfoProto:
    return helper.make_value_info(name, helper.make_optional_type_proto(helper.make_tensor_type_proto(element, shape)))


def _given(optional: Tensor, default: Callable[[], Operand]) -> Tensor:
    return branch(op("OptionalHasElement", optional), lambda: op("OptionalGetElement", optional), default)


def _signature(model: Model) -> float:
    """A whole number that float32 holds exactly. By it, a file ignores a state that another model gave."""
    return 1.0 + zlib.crc32(b"".join(array.tobytes() for array in model.method.arrays().values())) % 2**23


def _packed(tree: Operand, signature: float) -> Tensor:
    """One vector: the signature, the size of each part, and the parts."""
    parts = [op("Reshape", part, [-1]).float() for part in leaves(tree)]
    return concatenate([signature], *(part.size.float()[None] for part in parts), *parts)


def _unpacked(state: Tensor, signature: float, start: Tree) -> Tree:
    """Each part has the shape that it has in `start`, but for its last axis."""
    parts = len(leaves(start))

    def unpack() -> Tree:
        bounds, numbers = cumsum(concatenate([1 + parts], state[1 : 1 + parts].int())), iter(range(parts))

        def part(like: Operand) -> Tensor:
            number, shape = next(numbers), () if isinstance(like, Tensor) else np.shape(like)
            flat = op("Slice", state, bounds[[number]], bounds[[number + 1]])
            dtype = like.dtype if isinstance(like, Tensor) else usual_type(like)
            return (op("Reshape", flat, [*shape[:-1], -1]) if shape else flat[0]).astype(dtype)

        return mapped(part, start)

    is_whole = state.size.equals(1 + parts + state[1 : 1 + parts].int().sum())
    return branch(state[:1].sum().equals(signature) & is_whole, unpack, lambda: start)
