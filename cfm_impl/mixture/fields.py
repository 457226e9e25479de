"""Evaluate a field: choose for each point the fastest method that is accurate there, and work in blocks."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from cfm_impl.mixture.components import Components
from cfm_impl.mixture.direct import Direct
from cfm_impl.mixture.expanded import NARROW, Expanded, Table, is_accurate
from cfm_impl.mixture.frameworks import Array, constant, namespace, place, read
from cfm_impl.mixture.moment import Moment

# Elements in the largest array of a block. numpy wants it in cache; torch and JAX want few calls.
NUMPY_BLOCK, OTHER_BLOCK = 2**15, 2**19
LARGEST_BLOCK = 2**23  # a matrix product wants d points or so at a time, and may go up to this for them
SMALL_JOB = 2**15  # up to this B·K·d, `Direct` is done before the points could be sorted between methods
SMALL_MIXTURE = 2**12  # up to this K·d, `Direct` is affordable where the values are hidden
NEGLIGIBLE = 75  # a component this many nats behind the best is left off the shortlist

Method = Callable[[Moment, Array], Array]


class Fields:
    """A mixture's constants, kept for each dtype and device that has asked for them."""

    def __init__(self, components: Components, least_variance: float) -> None:
        self.components, self.least_variance = components, least_variance
        self.table = Table.of(components)
        self.square = float(self.table.squares.max())
        means, variances = components.means, components.variances
        self.extent = 1 + float(max(means.max(), -means.min())) + math.sqrt(variances.max())
        self._placed: dict[Any, tuple[Components, Table]] = {}

    def evaluate(self, field: str, moment: Moment, x: Array) -> Array:
        """The field at the rows of x, flattened."""
        if (key := place(x)) not in self._placed:
            self._placed[key] = (
                Components(*[constant(part, x) for part in self.components]),
                Table(*[constant(part, x) for part in self.table]),
            )
        return _Evaluation(self, *self._placed[key], field, x).run(moment, x)


class _Evaluation:
    """One call. Each method takes a moment and rows of x, and returns the field at those rows."""

    def __init__(self, fields: Fields, components: Components, table: Table, field: str, x: Array) -> None:
        self.fields, self.components, self.table, self.field = fields, components, table, field
        self.xp = namespace(x)
        self.count, self.dim = table.means.shape
        self.block = NUMPY_BLOCK if self.xp is np else OTHER_BLOCK
        limits = self.xp.finfo(x.dtype)
        self.eps, self.largest = float(limits.eps), float(limits.max)

    def run(self, moment: Moment, x: Array) -> Array:
        xp, size = self.xp, self.count * self.dim
        if self.components.axes is not None:
            return self.direct(moment, x)
        easy = self._is_accurate(moment, moment.alpha**2 * self.fields.square)
        if all_true(easy):
            return self.expanded(moment, x)
        if len(x) * size <= SMALL_JOB:
            return self.direct(moment, x)

        # A point near the centre is easy too: the components that count there are near the centre as well.
        easy = self._is_accurate(moment, (self.table.centred(moment, self._columns(x)) ** 2).sum(0)) | easy
        easy_count = read(easy.sum())
        if easy_count is None:
            return (self.direct if size <= SMALL_MIXTURE else self.expanded)(moment, x)
        careful = self.direct if size <= 32 else self.shortlisted
        if easy_count in (0, len(x)):
            return (self.expanded if easy_count else careful)(moment, x)
        first, second = xp.nonzero(easy)[0], xp.nonzero(~easy)[0]
        results = [
            method(moment.at(rows), xp.take(x, rows, axis=0))
            for method, rows in ((self.expanded, first), (careful, second))
        ]
        return xp.take(xp.concat(results), xp.argsort(xp.concat([first, second]), stable=True), axis=0)

    def direct(self, moment: Moment, x: Array) -> Array:
        def work(rows: slice) -> Array:
            return self._field(Direct, self.components, moment.at(rows), x[rows], self._direct_reach())

        return self._in_blocks(work, len(x), self.block // (self.count * self.dim))

    def expanded(self, moment: Moment, x: Array) -> Array:
        def work(rows: slice) -> Array:
            return self._field(Expanded, self.table, moment.at(rows), x[rows], self.largest**0.25)

        return self._in_blocks(work, len(x), self._product_rows())

    def shortlisted(self, moment: Moment, x: Array) -> Array:
        """`Direct`, on the few components that `Expanded` cannot rule out."""
        return self._in_blocks(
            lambda rows: self._shortlisted_block(moment.at(rows), x[rows]), len(x), self._product_rows()
        )

    def _shortlisted_block(self, moment: Moment, x: Array) -> Array:
        xp, (means, log_weights, variances, _) = self.xp, self.components
        near, _ = self._pull_in(self._columns(x), self._direct_reach())
        logits = Expanded(xp, self.table, moment, near, near).logits()
        top = xp.max(logits, axis=0)
        terms = abs(top) + moment.alpha**2 * self.fields.square / moment.blur(self.fields.least_variance)
        live = (logits >= top - (NEGLIGIBLE + 16 * math.sqrt(self.dim) * self.eps * terms)).T

        # Each point's list is padded to the longest, with a component of no weight.
        counts = live.sum(1)
        ranks = xp.arange(max(1, int(counts.max())), device=place(x)[1])[:, None]
        real = ranks < counts
        listed = xp.concat([xp.nonzero(live.reshape(-1))[0] % self.count, ranks[0]])
        picks = listed[xp.where(real, counts.cumsum(0) - counts + ranks, -1)]

        def work(rows: slice) -> Array:
            chosen = picks[:, rows]
            short = Components(
                means[chosen, :, 0].mT,
                xp.where(real[:, rows], log_weights[chosen, 0], -math.inf),
                variances[chosen, :, 0].mT if len(variances) > 1 else variances,
                None,
            )
            return self._field(Direct, short, moment.at(rows), x[rows], self._direct_reach())

        return self._in_blocks(work, len(x), self.block // (len(picks) * self.dim))

    def _field(self, method: Any, constants: Any, moment: Moment, rows: Array, reach: float) -> Array:
        xp, x = self.xp, self._columns(rows)
        near, far = self._pull_in(x, reach)
        if self.field != "log_density":
            result = getattr(method(xp, constants, moment, x, near), self.field)()
            return result if result.ndim == 1 else result.T.reshape(-1).reshape(rows.shape)
        result = method(xp, constants, moment, x, x).log_density(self.dim)
        return result if near is x else xp.where(far & ~xp.isfinite(result), -math.inf, result)

    def _pull_in(self, x: Array, reach: float) -> tuple[Array, Array]:
        """Move the points beyond `reach` towards the origin, and say which they are.

        So far out the weights no longer change along a ray, but their logits overflow or lose the means.
        """
        sizes = abs(x)
        if not x.shape[1] or all_true(sizes.max() <= reach):
            return x, False
        excess = self.xp.max(sizes, axis=0) / reach
        return x / self.xp.where(excess > 1, excess, 1.0), excess > 1

    def _direct_reach(self) -> float:
        return self.fields.extent / math.sqrt(self.eps)

    def _columns(self, rows: Array) -> Array:
        """The transpose. If its columns are short it is copied, so that inner loops run along the points."""
        return rows.T.reshape(-1).reshape(self.dim, len(rows)) if self.dim < NARROW else rows.T

    def _is_accurate(self, moment: Moment, square: Array) -> Array:
        variance = moment.blur(self.fields.least_variance)
        return is_accurate(self.field, moment, square=square, variance=variance, dim=self.dim, eps=self.eps)

    def _product_rows(self) -> int:
        return max(
            self.block // max(self.count, self.dim), min(self.dim, self.count, LARGEST_BLOCK // self.count)
        )

    def _in_blocks(self, work: Callable[[slice], Array], total: int, step: int) -> Array:
        step = max(step, 1)
        if total <= step:
            return work(slice(None))
        return self.xp.concat([work(slice(first, first + step)) for first in range(0, total, step)])


def all_true(condition: Array) -> bool:
    return read(condition.all() if getattr(condition, "ndim", 0) else condition) == 1
