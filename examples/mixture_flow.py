"""Draw the density and the particle paths of a mixture in the plane.

Run `python examples/mixture_flow.py [PICTURE.png]`.
"""

import sys
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from cfm_impl import MixturePath

path = MixturePath(
    means=[[2.2, 1.4], [-2.0, 1.2], [0.2, -2.2]],
    covariances=[[[0.3, -0.2], [-0.2, 0.3]], [[0.08, 0.0], [0.0, 0.08]], [[0.9, 0.1], [0.1, 0.05]]],
    weights=[3, 1, 2],
)

times = np.linspace(0, 1, 31)
positions = [path.sample(0, 60)]
for start, end in pairwise(times):
    positions.append(path.transport(positions[-1], start, end))
tracks = np.stack(positions)  # (time, particle, coordinate)

axis = np.linspace(-3.6, 3.6, 200)
grid = np.stack(np.meshgrid(axis, axis), axis=-1)

figure = Figure(figsize=(12, 3.3), layout="constrained")
for panel, step in zip(figure.subplots(1, 4, sharey=True), (0, 10, 20, 30), strict=True):
    panel.contourf(axis, axis, np.exp(path.log_density(times[step], grid)), levels=12, cmap="Blues")
    panel.plot(*tracks[: step + 1].transpose(2, 0, 1), color="dimgray", linewidth=0.5)
    panel.scatter(*tracks[step].T, color="darkorange", s=9, zorder=3)
    panel.set(title=f"t = {times[step]:.2f}", aspect="equal", xlim=axis[[0, -1]], ylim=axis[[0, -1]])

picture = sys.argv[1] if len(sys.argv) > 1 else "mixture_flow.png"
figure.savefig(picture, dpi=100)
print(f"wrote {picture}")
