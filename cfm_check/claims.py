"""The statements of the worked example, under the names that reports use.

Here s = σ_min, σ = 1 + t(s − 1), z ~ N(0, 1), ρ is the conditional density, p the marginal one, m the
posterior mean and u the velocity.
"""

CLAIMS = {
    "sigma-positive": "s ≤ σ ≤ 1, so σ > 0",
    "sigma-affine": "σ is affine in t, from 1 to s",
    "flow-endpoints": "X_t = σz + t·x1 runs from z to T(z) = x1 + s·z",
    "conditional-law": "X_t has the law N(t·x1, σ²), with density ρ",
    "particle-velocity": "u(X_t | x1) = dX_t/dt = x1 + (s − 1)z",
    "transport-cost": "E(T(z) − z)² = x1² + (1 − s)²",
    "transport-optimal": "no coupling of N(0, 1) and N(x1, s²) costs less than T",
    "conditional-normalized": "∫ρ dx = 1",
    "conditional-continuity": "∂ρ/∂t + ∂(ρu)/∂x = 0",
    "marginal-positive": "p > 0",
    "marginal-normalized": "∫p dx = 1",
    "marginal-continuity": "∂p/∂t + ∂(pu)/∂x = 0",
    "marginal-endpoints": "at t = 0, p = N(0, 1) and u = (s − 1)x; at t = 1, p = ½N(a, s²) + ½N(−a, s²)",
    "posterior-tanh": "m = a(ρ₊ − ρ₋)/(ρ₊ + ρ₋) = a·tanh(atx/σ²)",
    "tanh-bounds": "|m| < a, |m| ≤ a²t|x|/σ², and m has the sign of tx",
    "conditional-affine": "u(x | x1) = cx + (1 − tc)x1 with c = (s − 1)/σ, and 1 − tc = 1/σ",
    "marginal-velocity": "the posterior mean of u(x | ±a) is cx + m/σ",
    "odd": "u(−x) = −u(x), m(−x) = −m(x), p(−x) = p(x)",
    "tanh-doubling": "for y > 0 and h = tanh y: 0 < h < 1, and tanh 2y = 2h/(1 + h²) < 2h",
    "strict-nonlinearity": "u(2x) − 2u(x) = (a/σ)(tanh 2y − 2 tanh y) < 0 for t, x > 0, with y = atx/σ²",
    "not-affine": "for t > 0 no affine function equals u; at t = 0, u is linear",
}
