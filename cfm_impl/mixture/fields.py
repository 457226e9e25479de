"""The five fields of a mixture, in blocks."""

import numpy as np

from cfm_impl.mixture.components import Components
from cfm_impl.mixture.direct import Direct
from cfm_impl.mixture.frameworks import Array, constant, namespace
from cfm_impl.mixture.moment import Moment


class Fields:
    def __init__(self, components: Components, least_variance: float) -> None:
        self.components, self.least_variance = components, least_variance

    def evaluate(self, name: str, moment: Moment, x: Array) -> Array:
        xp = namespace(x)
        parts = Components(*[None if part is None else constant(part, x) for part in self.components])
        step = max(1, 2**16 // self.components.means.size)
        blocks = [slice(i, i + step) for i in range(0, max(1, x.shape[0]), step)]
        with np.errstate(all="ignore"):
            results = [getattr(Direct(xp, parts, moment.at(b), x[b].T), name)() for b in blocks]
        return xp.concat([r.T if r.ndim == 2 else r for r in results])
