"""Times STAGATE on a device: gpu.py FOLDER DEVICE EPOCHS DOMAINS.

The whole run is its training, the embedding and one fit of mclust's EEE mixture by scikit-learn.
It is given its input preprocessed and its device warm, both of which favour it.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from sklearn.mixture import GaussianMixture
from STAGATE_pyG import STAGATE


def train(folder: Path, device: str, epochs: int) -> tuple[torch.Tensor, float, float]:
    """Returns the embedding, the seconds of an epoch, and the seconds of it all."""
    expression, edges = (
        torch.from_numpy(np.load(folder / f"{name}.npy")) for name in ["expression", "edges"]
    )
    start = time.perf_counter()
    loops = torch.arange(len(expression)).repeat(2, 1)
    expression, edges = expression.to(device), torch.cat([edges.T, loops], dim=1).to(device)
    model = STAGATE([expression.shape[1], 512, 30]).to(device)
    adam = torch.optim.Adam(model.parameters(), lr=1e-3, weight_decay=1e-4)
    wait = torch.get_device_module(device).synchronize
    wait()
    first = time.perf_counter()
    for _ in range(epochs):
        adam.zero_grad()
        _, reconstruction = model(expression, edges)
        torch.nn.functional.mse_loss(expression, reconstruction).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        adam.step()
    wait()
    epoch = (time.perf_counter() - first) / epochs
    with torch.no_grad():
        embedding = model(expression, edges)[0].cpu()
    return embedding, epoch, time.perf_counter() - start


def main() -> None:
    folder, device, epochs, domains = sys.argv[1:]
    train(Path(folder), device, 3)
    embedding, epoch, training = train(Path(folder), device, int(epochs))
    start = time.perf_counter()
    mixture = GaussianMixture(int(domains), covariance_type="tied", random_state=0)
    mixture.fit_predict(embedding.double().numpy())
    print(json.dumps({"epoch": epoch, "whole": training + time.perf_counter() - start}))


if __name__ == "__main__":
    main()
