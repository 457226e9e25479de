"""Derivatives and integrals of terms, by sympy."""

import functools

import sympy

from cfm_check.symbolic.terms import Magnitude, Term, Undecided

_RATE = sympy.Symbol("rate", positive=True)


def derivative(f: Term, v: Term) -> Term:
    """∂f/∂v. Without a magnitude, f is smooth wherever it is defined."""
    if f.expression.has(Magnitude):
        raise Undecided("a term with |·| need not be differentiable")
    return f.ops.apply(sympy.diff, f, v)


def integral(f: Term, x: Term) -> Term:
    """∫f dx over the whole line, for a sum of terms c·xⁿ·exp(quadratic). No hypothesis may constrain x.

    sympy may search without end on an arbitrary integrand, which a faulty kernel would hand it. So the
    square is completed here, and it integrates only the centred Gaussian.
    """
    ops, variable = f.ops, x.expression
    bells = [e for e in sympy.ordered(f.expression.atoms(sympy.exp)) if e.has(variable)]
    marks = sympy.symbols(f"bell:{len(bells)}")
    polynomial = f.expression.xreplace(dict(zip(bells, marks, strict=True))).as_poly(variable, *marks)
    if polynomial is None:
        raise Undecided("the integrand is not a polynomial times Gaussians")
    total = Term(ops, sympy.S.Zero)
    for (n, *powers), c in polynomial.terms():
        exponent = sympy.Add(*(power * bell.exp for power, bell in zip(powers, bells, strict=True)))
        quadratic = exponent.as_poly(variable)
        if quadratic is None or quadratic.degree() != 2:
            raise Undecided("the integrand is not a polynomial times Gaussians")
        square, linear, _ = map(sympy.factor, quadratic.all_coeffs())
        ops.require(Term(ops, square) < 0, "the integral diverges")
        centre = sympy.cancel(-linear / (2 * square))
        moments = sympy.Add(*(sympy.binomial(n, j) * centre ** (n - j) * _moment(j) for j in range(n + 1)))
        peak = sympy.exp(exponent.xreplace({variable: centre}))
        total += Term(ops, c * peak * moments.xreplace({_RATE: -square}))
    return total


@functools.cache
def _moment(n: int) -> sympy.Expr:
    y = sympy.Symbol("y", real=True)
    return sympy.integrate(y**n * sympy.exp(-_RATE * y**2), (y, -sympy.oo, sympy.oo), meijerg=True)
