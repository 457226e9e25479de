"""The claims that also hold to the last bit, where z3's floating-point theory settles them quickly."""

from functools import partial

from z3 import And, BoolRef, FPRef, Or

from cfm_check.proofs.floats import FloatProof
from cfm_check.proofs.registry import Theorems

theorem = Theorems(*(partial(FloatProof, dtype) for dtype in ("float16", "float32", "float64")))


def equal(got: FPRef, want: FPRef | int) -> BoolRef:
    """IEEE equality. z3's `==` tells −0 from 0, and holds between NaNs."""
    return And(got <= want, got >= want)


@theorem("sigma-positive")
def sigma_positive(proof: FloatProof, t: FPRef, s: FPRef) -> None:
    """σ > 0 unless t = 1 and s = 0, even for a subnormal s."""
    proof.assume(Or(t < 1, s > 0))
    proof.show(proof.run("sigma", t=t, s=s) > 0)


@theorem("sigma-affine")
def sigma_ends(proof: FloatProof, s: FPRef) -> None:
    """σ is exactly 1 at t = 0, and exactly s at t = 1."""
    proof.show(equal(proof.run("sigma", t=0, s=s), 1))
    proof.show(equal(proof.run("sigma", t=1, s=s), s))


@theorem("flow-endpoints")
def flow_start(proof: FloatProof, z: FPRef, x1: FPRef, s: FPRef) -> None:
    """X_0 = z exactly."""
    proof.show(equal(proof.run("conditional_flow", t=0, z=z, x1=x1, s=s), z))
