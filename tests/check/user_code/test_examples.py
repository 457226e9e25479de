"""The examples run, the libraries' ordinary uses pass, and docs/libraries.md is reproduced."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from cfm_impl import MixturePath

pytestmark = pytest.mark.peers
EXAMPLES = Path(__file__).parents[3] / "examples"

FINDINGS = {
    "flow_matching": {
        "CondOT to cosine, rk4": "the state jumps by .* at t = 1",
        "likelihood, gradient": "detached from the graph",
    },
    "torchcfm": {"target, sigma 0, bfloat16": "the target is not finite at t = 1"},
    "diffusers": {
        "UniPC, bh1": "in the last step\nthe samples are not finite with any step count",
        "Euler, bfloat16": "the state is rounded to bfloat16",
        "Euler, shift_terminal": "not finite with steps=1$",
        "Euler, stochastic": "the heaviest mode has",
    },
}


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


@pytest.mark.parametrize("library", FINDINGS)
def test_only_the_findings_fail(library):
    reports = dict(example(f"check_{library}")["reports"]())
    failed = {name: report for name, report in reports.items() if not report.ok}
    assert failed.keys() == FINDINGS[library].keys() < reports.keys(), failed
    for name, says in FINDINGS[library].items():
        assert any(re.search(says, check.message) for check in failed[name].checks), failed[name]


def test_the_mlp_reaches_the_field_and_no_affine_model_does(tmp_path):
    reports = example("train_two_points")["main"](tmp_path / "picture.png")
    assert reports["MLP"].checks[0].figures["error"] < 0.05
    assert reports["best affine"].checks[0].figures["error"] > 0.6
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


# The figures of docs/libraries.md, from the libraries alone.

PATH = MixturePath([2.0, -2.0], scales=0.25)


def velocity(x, t):
    return PATH.velocity(t.clamp(0, 1), x)


def test_flow_matching_gradient():
    import torch
    from flow_matching.solver import ODESolver

    x = torch.tensor([[1.5]], requires_grad=True)
    prior = torch.distributions.Independent(torch.distributions.Normal(torch.zeros(1), 1), 1).log_prob
    options = {"step_size": 0.01, "method": "midpoint", "exact_divergence": True, "enable_grad": True}
    _, log_p = ODESolver(velocity).compute_likelihood(x, prior, **options)
    assert log_p.item() == pytest.approx(PATH.log_density(1, [1.5]), abs=0.01)
    assert torch.autograd.grad(log_p, x)[0].item() == pytest.approx(-0.0285, abs=2e-4)
    assert PATH.score(1, [1.5]) == pytest.approx(8)


def test_flow_matching_schedule_transform():
    import torch
    from flow_matching.path.scheduler import CondOTScheduler, CosineScheduler, ScheduleTransformedModel
    from flow_matching.solver import ODESolver

    solver = ODESolver(ScheduleTransformedModel(velocity, CondOTScheduler(), CosineScheduler()))
    ends = [
        solver.sample(torch.tensor([[0.5]]), step_size=0.01, method=m).item() for m in ("rk4", "midpoint")
    ]
    assert abs(ends[0]) > 1e4
    assert [ends[1], *PATH.transport([0.5])] == pytest.approx([1.9255, 1.9255], abs=1e-3)


def test_torchcfm_target():
    import torch
    from torchcfm.conditional_flow_matching import TargetConditionalFlowMatcher

    torch.manual_seed(0)
    data = torch.full((200_000, 1), 2.0, dtype=torch.bfloat16)
    t, _, target = TargetConditionalFlowMatcher(0.0).sample_location_and_conditional_flow(data, data)
    assert (target.isnan()[:, 0] == (t == 1)).all()
    assert target.isnan().double().mean().item() == pytest.approx(1 / 512, rel=0.2)


def diffusers_ends(scheduler, steps, noise):
    scheduler.set_timesteps(steps)
    scheduler.set_begin_index(0)
    for t in scheduler.timesteps:
        noise = scheduler.step(
            -PATH.velocity(1 - np.nan_to_num(t.item()) / 1000, noise), t, noise
        ).prev_sample
    return noise.double().numpy().ravel()


def test_diffusers_figures():
    import torch
    from diffusers import FlowMatchEulerDiscreteScheduler as Euler
    from diffusers import UniPCMultistepScheduler as UniPC

    noise, flow = torch.tensor([[0.5]]), {"use_flow_sigmas": True, "prediction_type": "flow_prediction"}
    assert np.isnan(diffusers_ends(UniPC(solver_type="bh1", **flow), 20, noise))
    with np.errstate(invalid="ignore"):
        assert np.isnan(diffusers_ends(Euler(shift_terminal=0.02), 1, noise))
    assert diffusers_ends(UniPC(**flow), 20, noise) == pytest.approx(1.926, abs=1e-3)
    assert diffusers_ends(Euler(), 50, noise.bfloat16()) == pytest.approx(1.914, abs=0.01)
    assert diffusers_ends(Euler(), 1000, noise.bfloat16()) == 1
    torch.manual_seed(0)
    for steps in (50, 1000):
        samples = diffusers_ends(Euler(stochastic_sampling=True), steps, torch.randn(4000, 1))
        assert abs(samples).std() == pytest.approx(0.17, abs=0.01)
