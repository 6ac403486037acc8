"""Times the epochs of STAGATE's model on the arrays in a folder, and prints their median."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from STAGATE_pyG import STAGATE

EPOCHS = 8


def main() -> None:
    folder = Path(sys.argv[1])
    expression = torch.from_numpy(np.load(folder / "expression.npy"))
    loops = torch.arange(len(expression)).repeat(2, 1)
    edges = torch.cat([torch.from_numpy(np.load(folder / "edges.npy")).T, loops], dim=1)
    model = STAGATE([expression.shape[1], 512, 30])
    adam = torch.optim.Adam(model.parameters(), lr=1e-3, weight_decay=1e-4)
    ends = []
    for _ in range(EPOCHS):
        adam.zero_grad()
        _, reconstruction = model(expression, edges)
        torch.nn.functional.mse_loss(expression, reconstruction).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        adam.step()
        ends.append(time.perf_counter())
    print(json.dumps({"epoch": float(np.median(np.diff(ends)))}))


if __name__ == "__main__":
    main()
