"""Exports narrowed architectures with seeded random weights, to try targets on other models.

Each is FOLDER/NAME.onnx, with the sizes to run it at in NAME.json. As in models/, `*-script` comes
from PyTorch's older exporter at opset 17, and `*-dynamo` from its newer one at opset 20.

usage: make_narrow.py FOLDER [REGEX]      with the Python that make_real.py installs, in exporter/
"""

import json
import re
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

# Its layers, and its forward pass, which reads them as attributes of its first argument.
Design = tuple[dict[str, nn.Module], Callable[..., Any]]


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, design: Design) -> None:
        super().__init__()
        layers, self.run = design
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, *inputs: Tensor) -> Any:
        return self.run(self, *inputs)


def library(name: str, *outputs: str, head: str = "Model", **sizes: Any) -> Design:
    """An architecture of `transformers`."""
    config = getattr(transformers, f"{name}Config")(**sizes, attn_implementation="eager")

    def run(net: Network, *inputs: Tensor) -> tuple[Tensor, ...]:
        result = net.model(*inputs)
        return tuple(result[output] for output in outputs or ["last_hidden_state"])

    return {"model": getattr(transformers, name + head)(config)}, run


def conv(before: int, after: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(after), nn.SiLU())


def yolo() -> Design:
    """A detector with split blocks, pooled pyramids, and boxes as distributions over distances."""

    def run(net: Network, image: Tensor) -> Tensor:
        left, right = net.stem(image).chunk(2, 1)
        fine = net.join(torch.cat([left, right, right + net.block(right)], 1))
        pooled = [net.down(fine)]
        for _ in range(2):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        coarse = net.pyramid(torch.cat(pooled, 1))
        fine = net.neck(torch.cat([functional.interpolate(coarse, scale_factor=2.0), fine], 1))
        cells = torch.cat([net.head(level).flatten(2) for level in (fine, coarse)], 2)
        boxes, classes = cells.split([16, 3], 1)
        sides = net.mean(boxes.view(-1, 4, 4, 80).transpose(2, 1).softmax(1)).view(-1, 4, 80)
        grids = [torch.cartesian_prod(*[torch.arange(n) + 0.5] * 2) for n in (8, 4)]
        anchors = torch.cat(grids).T
        corners = [anchors - sides[:, :2], anchors + sides[:, 2:]]
        return torch.cat([*corners, classes.sigmoid()], 1)

    return {
        "stem": nn.Sequential(conv(3, 8, 3, 2), conv(8, 8, 3, 2)),
        "block": conv(4, 4),
        "join": conv(12, 8, 1),
        "down": conv(8, 8, 3, 2),
        "pyramid": conv(24, 8, 1),
        "neck": conv(16, 8),
        "head": nn.Conv2d(8, 19, 1),
        "mean": nn.Conv2d(4, 1, 1, bias=False),
    }, run


def centernet() -> Design:
    """A detector that takes the peaks of a heat map, and reads the boxes there."""

    def run(net: Network, image: Tensor) -> Tensor:
        features = net.body(image)
        scores, cells = net.heat(features).sigmoid().flatten(1).topk(5)
        sizes = net.size(features).flatten(2).gather(2, cells[:, None].expand(-1, 2, -1))
        centres = torch.stack([cells % 8, cells // 8], 1).float()
        return torch.cat([centres, sizes.exp(), scores[:, None]], 1)

    body = nn.Sequential(conv(3, 8, 3, 2), conv(8, 8, 3, 2))
    return {"body": body, "heat": nn.Conv2d(8, 1, 1), "size": nn.Conv2d(8, 2, 1)}, run


def unet() -> Design:
    def block(before: int, after: int) -> nn.Module:
        layer = nn.Conv2d(before, after, 3, padding=1, padding_mode="reflect")
        return nn.Sequential(layer, nn.InstanceNorm2d(after, affine=True), nn.LeakyReLU(0.2))

    def run(net: Network, image: Tensor) -> Tensor:
        top = net.top(image)
        middle = net.middle(functional.max_pool2d(top, 2))
        x = net.up(net.bottom(functional.avg_pool2d(middle, 2)))
        x = net.merge(torch.cat([x, middle], 1))
        x = functional.interpolate(x, scale_factor=2.0, mode="bilinear", align_corners=True)
        return net.last(torch.cat([x, top], 1)).softmax(1)

    return {
        "top": block(3, 4),
        "middle": block(4, 8),
        "bottom": block(8, 8),
        "up": nn.ConvTranspose2d(8, 8, 2, 2),
        "merge": block(16, 4),
        "last": nn.Conv2d(8, 3, 1),
    }, run


def diffusion() -> Design:
    """A U-Net with group norms, attention, and an embedding of the step."""

    def run(net: Network, image: Tensor, step: Tensor) -> Tensor:
        angles = step * torch.exp(-torch.arange(4.0))
        time = net.time(torch.cat([angles.sin(), angles.cos()], 1))[:, :, None, None]
        scale, shift = time.chunk(2, 1)
        skip = net.first(image)
        x = net.down(functional.silu(net.norm(skip) * (1 + scale) + shift))
        tokens = x.flatten(2).transpose(1, 2)
        x = x + net.attend(tokens, tokens, tokens)[0].transpose(1, 2).reshape(x.shape)
        return net.last(torch.cat([functional.interpolate(x, scale_factor=2.0), skip], 1))

    return {
        "time": nn.Sequential(nn.Linear(8, 16), nn.SiLU(), nn.Linear(16, 16)),
        "first": nn.Conv2d(3, 8, 4, 4),
        "norm": nn.GroupNorm(2, 8),
        "down": nn.Conv2d(8, 8, 3, 2, 1),
        "attend": nn.MultiheadAttention(8, 2, batch_first=True),
        "last": nn.Sequential(nn.GroupNorm(4, 16), nn.SiLU(), nn.Conv2d(16, 3, 3, padding=1)),
    }, run


def warp() -> Design:
    """Predicts a flow, samples along it, writes to a slice, and shuffles pixels."""

    def run(net: Network, image: Tensor) -> Tensor:
        x = net.body(image)
        line = torch.linspace(-1, 1, 16)
        grid = torch.stack(torch.meshgrid(line, line, indexing="xy"), -1)
        flow = net.flow(x).tanh().permute(0, 2, 3, 1)
        x = functional.grid_sample(x, grid + flow / 4, align_corners=False)
        x[:, :2] = x[:, :2].sigmoid()
        return functional.pixel_shuffle(net.last(x), 2)

    body = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.PReLU(8))
    return {"body": body, "flow": nn.Conv2d(8, 2, 1), "last": nn.Conv2d(8, 12, 1)}, run


def crnn() -> Design:
    def run(net: Network, image: Tensor) -> Tensor:
        columns = net.body(image).mean(2).permute(2, 0, 1)
        return net.classes(net.lstm(net.gru(columns)[0])[0]).log_softmax(2).transpose(0, 1)

    return {
        "body": nn.Sequential(conv(3, 8), nn.MaxPool2d(2), conv(8, 8, 3, 2)),
        "gru": nn.GRU(8, 6, bidirectional=True),
        "lstm": nn.LSTM(12, 8, num_layers=2),
        "classes": nn.Linear(8, 10),
    }, run


def keywords() -> Design:
    """From sound to a spectrogram, a gated convolution, and a GRU."""

    def run(net: Network, sound: Tensor) -> Tensor:
        spectrum = torch.stft(sound, 32, 16, window=torch.hann_window(32), return_complex=False)
        x = functional.glu(net.conv((spectrum.pow(2).sum(-1) + 1).log()), 1)
        return net.classes(net.gru(x.transpose(1, 2))[0][:, -1])

    return {
        "conv": nn.Conv1d(17, 16, 3, padding=2, dilation=2),
        "gru": nn.GRU(8, 8, batch_first=True),
        "classes": nn.Linear(8, 5),
    }, run


def vocoder() -> Design:
    layers = nn.Sequential(
        nn.ReflectionPad1d(3),
        nn.Conv1d(8, 16, 7),
        nn.LeakyReLU(0.1),
        nn.ConvTranspose1d(16, 8, 8, 4, 2),
        nn.ELU(),
        nn.Conv1d(8, 1, 3, padding=3, dilation=3),
        nn.Tanh(),
    )
    return {"layers": layers}, lambda net, mel: net.layers(mel)


ENCODER: dict[str, Any] = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}
TEXT: dict[str, Any] = {**ENCODER, "vocab_size": 50, "max_position_embeddings": 32}
SPEECH: dict[str, Any] = {
    **ENCODER,
    "conv_dim": [8, 8],
    "conv_kernel": [10, 3],
    "conv_stride": [5, 2],
    "num_conv_pos_embeddings": 4,
    "num_conv_pos_embedding_groups": 2,
    "mask_time_prob": 0,
}
STAGES: dict[str, Any] = {"hidden_sizes": [8, 16], "depths": [1, 1]}
IMAGE = {"image": [2, 3, 32, 32]}
TOKENS = {"input_ids": [2, 7], "attention_mask": [2, 7]}
SOUND = {"sound": [2, 256]}

MODELS: dict[str, tuple[Callable[[], Design], dict[str, list[int]]]] = {
    "yolo-script": (yolo, IMAGE),
    "centernet-script": (centernet, IMAGE),
    "unet-script": (unet, IMAGE),
    "diffusion-dynamo": (diffusion, {**IMAGE, "step": [2, 1]}),
    "warp-script": (warp, IMAGE),
    "crnn-script": (crnn, IMAGE),
    "keywords-script": (keywords, SOUND),
    "vocoder-script": (vocoder, {"mel": [2, 8, 12]}),
    "detr-script": (
        lambda: library(
            "Detr",
            "logits",
            "pred_boxes",
            head="ForObjectDetection",
            use_timm_backbone=False,
            use_pretrained_backbone=False,
            backbone=None,
            backbone_config=transformers.ResNetConfig(embedding_size=8, **STAGES),
            d_model=16,
            encoder_layers=1,
            decoder_layers=1,
            encoder_attention_heads=2,
            decoder_attention_heads=2,
            encoder_ffn_dim=32,
            decoder_ffn_dim=32,
            num_queries=5,
        ),
        IMAGE,
    ),
    "segformer-script": (
        lambda: library(
            "Segformer",
            "logits",
            head="ForSemanticSegmentation",
            **STAGES,
            num_encoder_blocks=2,
            sr_ratios=[2, 1],
            num_attention_heads=[1, 2],
            decoder_hidden_size=8,
        ),
        IMAGE,
    ),
    "convnextv2-dynamo": (lambda: library("ConvNextV2", **STAGES, num_stages=2), IMAGE),
    "swinv2-script": (
        lambda: library(
            "Swinv2", image_size=32, embed_dim=8, depths=[2, 1], num_heads=[2, 2], window_size=4
        ),
        IMAGE,
    ),
    "wav2vec2-script": (lambda: library("Wav2Vec2", **SPEECH), SOUND),
    "conformer-script": (
        lambda: library(
            "Wav2Vec2Conformer", **SPEECH, conv_depthwise_kernel_size=3, max_source_positions=32
        ),
        SOUND,
    ),
    "deberta-script": (
        lambda: library(
            "DebertaV2",
            **TEXT,
            relative_attention=True,
            pos_att_type=["p2c", "c2p"],
            position_buckets=8,
            position_biased_input=False,
        ),
        TOKENS,
    ),
    "roberta-script": (lambda: library("Roberta", **TEXT), TOKENS),
    "mpnet-script": (lambda: library("MPNet", **TEXT), TOKENS),
}


def randomize(net: nn.Module) -> None:
    """At a scale that keeps the signal alive, so that a mistake in any layer shows."""
    for name, tensor in net.state_dict().items():
        if tensor.dim() > 1 and tensor.is_floating_point():
            tensor.normal_(0, tensor[0].numel() ** -0.5)
        elif tensor.is_floating_point():
            tensor.normal_(1 if name.endswith(("weight", "running_var")) else 0, 0.1)


def export(path: Path, design: Design, shapes: dict[str, list[int]]) -> None:
    net = Network(design).eval()
    randomize(net)
    is_text, is_dynamo = shapes == TOKENS, path.stem.endswith("dynamo")
    inputs = tuple(
        torch.ones(shape, dtype=torch.long if is_text else None) for shape in shapes.values()
    )
    axes = {0: "batch", 1: "seq"} if is_text else {0: "batch"}
    options = (
        {"dynamic_shapes": ((axes,) * len(inputs),), "opset_version": 20, "optimize": False}
        if is_dynamo
        else {"dynamic_axes": dict.fromkeys(shapes, axes), "opset_version": 17}
    )
    torch.onnx.export(
        net,
        inputs,
        path,
        input_names=list(shapes),
        dynamo=is_dynamo,
        external_data=False,
        verbose=False,
        **options,
    )
    runs = [{"batch": 3, "seq": 7}, {"batch": 1, "seq": 4}]
    path.with_suffix(".json").write_text(json.dumps({"dims": runs}) + "\n")


def main(folder: str, only: str = "") -> None:
    warnings.simplefilter("ignore")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, (design, shapes) in MODELS.items():
        if re.search(only, name):
            torch.manual_seed(0)
            export(Path(folder, f"{name}.onnx"), design(), shapes)


if __name__ == "__main__":
    main(*sys.argv[1:])
