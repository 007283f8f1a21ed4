"""A trained SelfLoc network as the plain matrices that the filter runs."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from selfloc_core.positioning.filter.network import Network
from selfloc_core.positioning.methods.neural.scaling import WRONG_FLOOR_M
from selfloc_core.positioning.methods.neural.selfloc_network import HEADS, SelfLocNetwork
from selfloc_core.positioning.methods.neural.student import ONE_PLACE_S


@torch.no_grad()
def folded(network: SelfLocNetwork, per_m: float) -> Network:
    trained: Any = network  # torch does not know the types of a container's modules
    encoder, transformer, scaler, (hidden, _, head) = (
        trained.encoder,
        trained.transformer,
        trained.scaler,
        trained.regressor,
    )
    layers = []
    for convolution, norm in zip(encoder.convolutions, encoder.norms, strict=True):
        scale = norm.weight / (norm.running_var + norm.eps).sqrt()
        layers.append(_then_scaled(convolution, scale, norm.bias - scale * norm.running_mean))
    layers.append(_matrix(transformer.project))
    for block in transformer.layers:
        attention = block.self_attn
        layers += [
            _after_norm(block.norm1, attention.in_proj_weight, attention.in_proj_bias),
            _matrix(attention.out_proj),
            _after_norm(block.norm2, block.linear1.weight, block.linear1.bias),
            _matrix(block.linear2),
        ]
    layers += [_matrix(hidden), _then_scaled(head.linear, head.spread, head.centre)]
    return Network(
        torch.cat([layer.flatten() for layer in layers]).numpy(),
        np.cumsum([0, *(layer.numel() for layer in layers)]),
        torch.stack([scaler.placeholder, scaler.low, scaler.span]).float().numpy(),
        torch.cat([transformer.token[0], transformer.recency]).numpy(),
        HEADS,
        ONE_PLACE_S,
        WRONG_FLOOR_M,
        per_m,
    )


def _matrix(linear: nn.Linear) -> Tensor:
    return torch.vstack([linear.weight.T, linear.bias])


def _then_scaled(linear: nn.Linear, scale: Tensor, shift: Tensor) -> Tensor:
    return torch.vstack([linear.weight.T * scale, linear.bias * scale + shift])


def _after_norm(norm: nn.LayerNorm, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.vstack([(weight * norm.weight).T, weight @ norm.bias + bias])
