"""Times torchvision's ResNet-50 on the images in each folder given."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from timing import best_seconds
from torchvision.models import resnet50


def describe(network: torch.nn.Module, images: torch.Tensor) -> torch.Tensor:
    with torch.inference_mode():
        return torch.cat([network(batch) for batch in images.split(32)])


def main() -> None:
    times = {}
    for folder in map(Path, sys.argv[1:]):
        network = resnet50().eval()
        network.load_state_dict(load_file((folder / "weights.txt").read_text()))
        network.fc = torch.nn.Identity()
        images = torch.from_numpy(np.load(folder / "images.npy")).permute(0, 3, 1, 2)
        task = f"{folder.name}|ResNet-50 at {images.shape[-1]} pixels"
        for peer, layout in {
            "PyTorch": torch.contiguous_format,
            "PyTorch, channels last": torch.channels_last,
        }.items():
            arranged = images.contiguous(memory_format=layout)
            work = partial(describe, network.to(memory_format=layout), arranged)
            work()
            times[f"{task}|{peer}"] = best_seconds(work)
    print(json.dumps(times))


if __name__ == "__main__":
    main()
