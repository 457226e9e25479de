"""The thirteen functions in Arb's ball arithmetic, whose error bounds are rigorous."""

from fractions import Fraction

from flint import arb, ctx, fmpq


def _formula(name, t=0, x=0, z=0, a=0, x1=0, sigma_min=0):
    s = sigma_min
    width = 1 + t * (s - 1)

    def log_density(mean):
        return (
            -((x - t * mean) * (x - t * mean)) / (2 * width * width) - (width * (2 * arb.pi()).sqrt()).log()
        )

    def mixture():
        return (log_density(a).exp() + log_density(-a).exp()) / 2

    def velocity():
        # Not through tanh: where (s − 1)x = −a exactly, no precision could tell a·tanh y from a.
        y = a * t * x / (width * width)
        return (((s - 1) * x + a) * y.exp() + ((s - 1) * x - a) * (-y).exp()) / (2 * y.cosh() * width)

    def tanh(at):
        return (a * t * at / (width * width)).tanh()

    return {
        "sigma": lambda: width,
        "conditional_flow": lambda: width * z + t * x1,
        "particle_velocity": lambda: x1 + (s - 1) * z,
        "conditional_velocity": lambda: (x1 + (s - 1) * x) / width,
        "conditional_density": lambda: log_density(x1).exp(),
        "conditional_log_density": lambda: log_density(x1),
        "transport_map": lambda: x1 + s * z,
        "transport_cost": lambda: x1 * x1 + (1 - s) * (1 - s),
        "marginal_density": mixture,
        "marginal_log_density": lambda: mixture().log(),
        "posterior_mean": lambda: a * tanh(x),
        "marginal_velocity": velocity,
        "nonlinearity_gap": lambda: a / width * (tanh(2 * x) - 2 * tanh(x)),
    }[name]()


def certifies(got, name, arguments, digits):
    """Whether Arb proves that the `mpf` `got` is within a relative 10^−digits. An exact zero must be zero."""
    bits = 4 * digits + 64
    while True:
        with ctx.workprec(bits):
            want = _formula(
                name, **{key: arb(fmpq(*Fraction(v).as_integer_ratio())) for key, v in arguments.items()}
            )
            if want.is_zero():
                return got == 0
            if want.rel_accuracy_bits() > 4 * digits + 8:
                return abs(arb(got) - want) < abs(want) * arb(10) ** -digits
        bits *= 4
        assert bits < 10**6, "Arb does not converge"
