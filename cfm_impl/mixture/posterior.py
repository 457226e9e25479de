"""The five fields, as expectations over which component a point came from.

Given component k, x_t is Gaussian. Write r = x − α·mean for the offset and, along one of the component's
axes, λ for the data's variance and v = α²λ + σ² for that of x_t. Each vector field is then affine in r:

    velocity        α′·mean + (v′/2v)·r
    score                   − (1/v)·r
    posterior mean     mean + (αλ/v)·r
"""

import math
from abc import ABC, abstractmethod

from cfm_impl.mixture.frameworks import Array, Namespace, exp_from_top
from cfm_impl.mixture.moment import Moment


class Posterior(ABC):
    """The components' odds at a block of points, (d, B). Components run along the first axis."""

    def __init__(self, xp: Namespace, moment: Moment, data_variances: Array) -> None:
        self.xp, self.moment = xp, moment
        self.data_variances, self.variances = data_variances, moment.blur(data_variances)

    @abstractmethod
    def logits(self) -> Array:
        """log(weight·density) of each component, (K, B), short of `shared_logit` and the terms in 2π."""

    @abstractmethod
    def shared_logit(self) -> Array:
        """What all the logits leave out."""

    @abstractmethod
    def average(self, factor: Array, gains: Array) -> Array:
        """E[factor·mean + gains·r]."""

    @abstractmethod
    def divergence(self) -> Array:
        """E[div u_k] + E[(u_k − u)·(s_k − s)], for velocities u and scores s.

        The second term is the weights' own change: the gradient of weight k is that weight times s_k − s.
        """

    def exponentials(self) -> tuple[Array, Array]:
        """exp(logits − shift), and a shift that keeps it in range."""
        return exp_from_top(self.xp, self.logits())

    def odds(self) -> tuple[Array, Array]:
        """The weights before they are normalized, and their sum."""
        odds, _ = self.exponentials()
        return odds, odds.sum(0)

    def stretch(self) -> Array:
        """v′/2v: how fast a component widens."""
        now = self.moment
        return (now.alpha * now.alpha_rate * self.data_variances + now.variance_rate / 2) / self.variances

    def velocity(self) -> Array:
        return self.average(self.moment.alpha_rate, self.stretch())

    def score(self) -> Array:
        return self.average(0, -1 / self.variances)

    def posterior_mean(self) -> Array:
        return self.average(1, self.moment.alpha * self.data_variances / self.variances)

    def log_density(self, dim: int) -> Array:
        odds, shift = self.exponentials()
        return (shift + self.shared_logit()) + (self.xp.log(odds.sum(0)) - dim / 2 * math.log(2 * math.pi))
