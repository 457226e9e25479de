"""Put the flow-matching schedulers of diffusers 0.44.0 through the checks."""

from diffusers import FlowMatchEulerDiscreteScheduler as Euler
from diffusers import FlowMatchHeunDiscreteScheduler as Heun
from diffusers import UniPCMultistepScheduler as UniPC

from cfm_check import check_sampler

FLOW = {"use_flow_sigmas": True, "prediction_type": "flow_prediction"}


def check(kind, *, dtype="float32", order=None, stochastic=False, **config):
    def sampler(model, latents, steps):
        scheduler = kind(**config)
        scheduler.set_timesteps(steps)
        scheduler.set_begin_index(0)
        for t in scheduler.timesteps:
            latents = scheduler.step(model(t, latents), t, latents).prev_sample
        return latents

    options = {"order": order, "stochastic": stochastic, "framework": "torch", "dtype": dtype}
    return check_sampler(sampler, convention="diffusers", shape=(3, 8, 8), **options)


def reports():
    yield "Euler", check(Euler, shift=3.0, order=1)
    yield "Heun", check(Heun, order=2)
    yield "UniPC", check(UniPC, **FLOW)
    yield "UniPC, bh1", check(UniPC, solver_type="bh1", **FLOW)
    yield "Euler, bfloat16", check(Euler, dtype="bfloat16")
    yield "Euler, shift_terminal", check(Euler, shift_terminal=0.02)
    yield "Euler, stochastic", check(Euler, stochastic_sampling=True, stochastic=True)


if __name__ == "__main__":
    for name, report in reports():
        print(f"{name}: ok" if report.ok else f"\n{name}:\n{report}\n")
