"""Evaluate a field: choose for each point the fastest method that is accurate there, and work in blocks."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cfm_impl.mixture.blocks import in_blocks
from cfm_impl.mixture.components import Components
from cfm_impl.mixture.direct import Direct
from cfm_impl.mixture.expanded import NARROW, Expanded, Table, is_accurate
from cfm_impl.mixture.frameworks import Array, all_true, compiled, constant, device, namespace, read
from cfm_impl.mixture.moment import Moment

# Elements in the largest array of a block. numpy wants it in cache; torch and JAX want few calls.
NUMPY_BLOCK, OTHER_BLOCK = 2**17, 2**19
LARGEST_BLOCK = 2**23  # a product with large means wants many points at once, and may go up to this for them
SMALL_JOB = 2**15  # up to this B·K·d, `Direct` is done before the points could be sorted between methods
TINY_MIXTURE = 32  # up to this K·d, `Direct` is done before a shortlist could be drawn up
SMALL_MIXTURE = 2**12  # up to this K·d, `Direct` is affordable where the values are hidden
NEGLIGIBLE = 75  # a component this many nats behind the best is left off the shortlist


class Fields:
    """A mixture's constants, kept for each framework, dtype and device that has asked for them."""

    def __init__(self, components: Components, least_variance: float) -> None:
        self.components, self.least_variance = components, least_variance
        self.table = Table.of(components)
        self.square = float(self.table.squares.max())
        means, variances = components.means, components.variances
        self.extent = 1 + float(max(means.max(), -means.min())) + math.sqrt(variances.max())
        self._evaluators: dict[Any, Evaluator] = {}

    def evaluate(self, field: str, moment: Moment, x: Array) -> Array:
        """The field at the rows of x."""
        if (key := (namespace(x), x.dtype, device(x))) not in self._evaluators:
            self._evaluators[key] = Evaluator(self, x)
        return self._evaluators[key].fastest(field, moment, x)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_evaluators": {}}  # they hold modules, which cannot be pickled


class Evaluator:
    """The methods, for arrays like x. Each gives a field, by its name, at a moment and at the rows of x."""

    def __init__(self, fields: Fields, x: Array) -> None:
        self.xp = namespace(x)
        self.components = Components(*[constant(part, x) for part in fields.components])
        self.table = Table(*[constant(part, x) for part in fields.table])
        self.apply = compiled(self._apply, self.xp, "method", "field")
        self.square, self.least_variance = fields.square, fields.least_variance
        self.count, self.dim = count, dim = fields.table.means.shape

        limits = self.xp.finfo(x.dtype)
        self.eps = float(limits.eps)
        # Beyond its reach, `Direct` loses the means in rounding, and `Expanded` comes near to overflow.
        self.reach = {Direct: fields.extent / math.sqrt(self.eps), Expanded: float(limits.max) ** 0.25}
        self.block = NUMPY_BLOCK if self.xp is np else OTHER_BLOCK
        self.product_rows = max(self.block // max(count, dim), min(dim, count, LARGEST_BLOCK // count))
        self.threads = count * self.product_rows <= LARGEST_BLOCK // 8  # large products have BLAS's threads

    def fastest(self, field: str, moment: Moment, x: Array) -> Array:
        xp, size = self.xp, self.count * self.dim
        if self.components.axes is not None:
            return self.direct(field, moment, x)
        accurate = partial(is_accurate, field, moment, moment.blur(self.least_variance), self.dim, self.eps)
        easy = accurate(moment.alpha**2 * self.square)
        if all_true(easy):
            return self.expanded(field, moment, x)
        if x.shape[0] * size <= SMALL_JOB:
            return self.direct(field, moment, x)

        # A point near the centre is easy too: the components that count there are near the centre as well.
        easy = accurate((self.table.centred(moment, self._columns(x)) ** 2).sum(0)) | easy
        easy_count = read(easy.sum())
        if easy_count is None:
            return (self.direct if size <= SMALL_MIXTURE else self.expanded)(field, moment, x)
        careful = self.direct if size <= TINY_MIXTURE else self.shortlisted
        if easy_count in (0, x.shape[0]):
            return (self.expanded if easy_count else careful)(field, moment, x)
        groups = [xp.nonzero(easy)[0], xp.nonzero(~easy)[0]]
        results = [
            method(field, moment.at(rows), xp.take(x, rows, axis=0))
            for method, rows in zip((self.expanded, careful), groups, strict=True)
        ]
        return xp.take(xp.concat(results), xp.argsort(xp.concat(groups), stable=True), axis=0)

    def direct(self, field: str, moment: Moment, x: Array) -> Array:
        work = partial(self.apply, Direct, self.components)
        return self._in_blocks(work, self.block // (self.count * self.dim), field, moment, x)

    def expanded(self, field: str, moment: Moment, x: Array) -> Array:
        work = partial(self.apply, Expanded, self.table)
        return self._in_blocks(work, self.product_rows, field, moment, x)

    def shortlisted(self, field: str, moment: Moment, x: Array) -> Array:
        """`Direct`, on the few components that `Expanded` cannot rule out."""
        means, log_weights, variances, _ = self.components

        def on_picks(field: str, moment: Moment, x: Array, picks: Array) -> Array:
            picks = picks.T
            short = Components(
                means[picks, :, 0].mT,
                self.xp.where(picks < 0, -math.inf, log_weights[picks, 0]),
                variances[picks, :, 0].mT if len(variances) > 1 else variances,
                None,
            )
            return self.apply(Direct, short, field, moment, x)

        def work(field: str, moment: Moment, x: Array) -> Array:
            picks = self._shortlists(moment, x)
            return self._in_blocks(
                on_picks, self.block // (picks.shape[1] * self.dim), field, moment, x, picks
            )

        return self._in_blocks(work, self.product_rows, field, moment, x)

    def _shortlists(self, moment: Moment, x: Array) -> Array:
        """A row of component numbers for each point, padded with −1."""
        xp = self.xp
        near, _ = self._pull_in(self._columns(x), self.reach[Direct])
        logits = Expanded(xp, self.table, moment, near, near).logits()
        top = xp.max(logits, axis=0)
        terms = abs(top) + moment.alpha**2 * self.square / moment.blur(self.least_variance)
        live = (logits >= top - (NEGLIGIBLE + 2 * (self.dim + 4) * self.eps * terms)).T  # for their rounding

        counts = live.sum(1)[:, None]
        ranks = xp.arange(max(1, int(counts.max())), device=device(x))
        listed = xp.concat([xp.nonzero(live.reshape(-1))[0] % self.count, ranks[:1] - 1])
        return listed[xp.where(ranks < counts, counts.cumsum(0) - counts + ranks, -1)]

    def _apply(self, method: Any, constants: Any, field: str, moment: Moment, rows: Array) -> Array:
        xp, x = self.xp, self._columns(rows)
        near, far = self._pull_in(x, self.reach[method])
        if field != "log_density":
            result = getattr(method(xp, constants, moment, x, near), field)()
            return result if result.ndim == 1 else result.T
        result = method(xp, constants, moment, x, x).log_density(self.dim)
        return result if near is x else xp.where(far & ~xp.isfinite(result), -math.inf, result)

    def _pull_in(self, x: Array, reach: float) -> tuple[Array, Array]:
        """Pull the points beyond `reach` in along their rays, which keeps their weights, and say which."""
        sizes = abs(x)
        if not x.shape[1] or all_true(sizes.max() <= reach):
            return x, False
        excess = self.xp.max(sizes, axis=0) / reach
        return x / self.xp.where(excess > 1, excess, 1.0), excess > 1

    def _columns(self, rows: Array) -> Array:
        """The transpose. Flattening it makes a copy that is laid out along the points."""
        return rows.T.reshape(-1).reshape(rows.shape[::-1]) if self.dim < NARROW else rows.T

    def _in_blocks(
        self, work: Callable[..., Array], step: int, field: str, moment: Moment, *arrays: Array
    ) -> Array:
        shape = () if field in ("log_density", "divergence") else (self.dim,)
        return in_blocks(partial(work, field), moment, *arrays, step=step, shape=shape, threads=self.threads)
