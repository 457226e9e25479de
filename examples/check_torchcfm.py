"""Put the flow matchers of torchcfm 1.0.7 through the checks."""

from torchcfm import conditional_flow_matching as cfm

from cfm_check import Convention, check_path
from cfm_impl import Cosine, Linear


def path_of(matcher):
    return lambda t, noise, data: matcher.sample_location_and_conditional_flow(noise, data, t)[1:]


def target_path(sigma):
    def path(t, noise, data):
        # This matcher ignores x0 and draws its own noise, which goes back as a third value.
        matcher = cfm.TargetConditionalFlowMatcher(sigma)
        return matcher.sample_location_and_conditional_flow(noise, data, t, return_noise=True)[1:]

    return path


def reports():
    def check(path, schedule, dtype="float32"):
        return check_path(
            path, convention=Convention(schedule=schedule), shape=(3, 8, 8), framework="torch", dtype=dtype
        )

    yield "independent", check(path_of(cfm.ConditionalFlowMatcher(0.0)), Linear())
    yield "independent, bfloat16", check(path_of(cfm.ConditionalFlowMatcher(0.0)), Linear(), "bfloat16")
    yield "variance preserving", check(path_of(cfm.VariancePreservingConditionalFlowMatcher(0.0)), Cosine())
    yield "target, sigma 0.1", check(target_path(0.1), Linear(sigma_min=0.1))
    yield "target, sigma 0", check(target_path(0.0), Linear())
    yield "target, sigma 0, bfloat16", check(target_path(0.0), Linear(), "bfloat16")


if __name__ == "__main__":
    for name, report in reports():
        print(f"{name}: ok" if report.ok else f"\n{name}:\n{report}\n")
