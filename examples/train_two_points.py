"""Train an MLP and an affine model on the data ±a, and hold both against the exact tanh field.

Usage: python examples/train_two_points.py [PICTURE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import torch

from cfm_check import check_model
from cfm_impl import Linear, MixturePath, marginal_velocity

A, SIGMA_MIN = 1.5, 0.2
PATH = MixturePath([-A, A], schedule=Linear(SIGMA_MIN))


def train_mlp(steps=3000, batch=1024):
    """On the conditional loss: the network sees x_t and the particle's velocity, never the tanh."""
    torch.manual_seed(0)
    linear, silu = torch.nn.Linear, torch.nn.SiLU
    net = torch.nn.Sequential(
        linear(2, 48), silu(), linear(48, 48), silu(), linear(48, 48), silu(), linear(48, 1)
    )

    def model(t, x):
        return net(torch.cat([4 * t[:, None] - 2, x], dim=1))

    optimizer = torch.optim.Adam(net.parameters())
    rates = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.01, total_steps=steps)
    for _ in range(steps):
        t, noise, data = torch.rand(batch), torch.randn(batch, 1), A * torch.randn(batch, 1).sign()
        target = data + (SIGMA_MIN - 1) * noise
        loss = (model(t, noise + t[:, None] * target) - target).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        rates.step()
    net.requires_grad_(False)
    return model


def best_affine(t, x):
    """At each t, the line of least loss: through 0 by symmetry, with slope Cov(target, x_t)/Var(x_t)."""
    t = t[:, None]
    sigma = 1 + t * (SIGMA_MIN - 1)
    return (t * A**2 + (SIGMA_MIN - 1) * sigma) / (t**2 * A**2 + sigma**2) * x


def draw(models, reports, picture):
    figure, panels = plt.subplots(1, 4, figsize=(12, 3.1), layout="constrained")
    styles = {"MLP": {"color": "#0072b2", "linestyle": "--"}, "best affine": {"color": "#d55e00"}}
    for panel, t in zip(panels, (0.25, 0.5, 0.75), strict=False):
        reach = t * A + 2 * (1 + t * (SIGMA_MIN - 1))
        x = np.linspace(-reach, reach, 301, dtype=np.float32)
        panel.plot(
            x, marginal_velocity(t, x, a=A, sigma_min=SIGMA_MIN), color="0.75", linewidth=5, label="exact"
        )
        for name, model in models.items():
            panel.plot(x, model(torch.full(x.shape, t), torch.tensor(x)[:, None]), label=name, **styles[name])
        panel.set(title=f"t = {t}", xlabel="x")
    panels[0].set(ylabel="velocity")
    panels[0].legend(frameon=False)
    for name, report in reports.items():
        figures = report.checks[0].figures
        panels[3].plot(figures["times"], figures["errors"], marker="o", **styles[name])
    panels[3].set(title="RMS error over the field's RMS", xlabel="t", xlim=(0, 1), ylim=0)
    figure.savefig(picture, dpi=110)


def main(picture="two_points.png"):
    models = {"MLP": train_mlp(), "best affine": best_affine}
    reports = {
        name: check_model(model, PATH, framework="torch", dtype="float32") for name, model in models.items()
    }
    for name, report in reports.items():
        print(f"{name}:\n{report}\n")
    draw(models, reports, picture)
    return reports


if __name__ == "__main__":
    main(*sys.argv[1:])
