"""The sweep: points drawn from each region, and calls that mix scalars and arrays."""

from cfm_check.floats import FORMATS
from cfm_check.precision.neighbours import any_mix, around
from cfm_check.precision.tally import MAX_SAMPLE, Tally
from cfm_check.precision.trial import Trial, point_of
from cfm_check.regions import REGIONS, sample
from cfm_check.report import Check

BATCH = 2**14


def region(trial: Trial, name: str, points: int) -> list[Check]:
    """The check of one region, with every argument an array."""
    tally, rng = Tally(trial), trial.generator(name)
    measured = min(40 + points // 16, MAX_SAMPLE)
    while tally.points < points:
        batch = sample(name, trial.function, trial.dtype, min(BATCH, points - tally.points), rng)
        tally.add(batch, sample=0 if tally.points else measured)
    return [tally.check(name, "sweep")]


def mixes(trial: Trial, points: int) -> list[Check]:
    """Points of every region, each as scalars alone and then with some of its arguments as arrays.

    A scalar fixes a coordinate for the whole call, so such a call covers one point's neighbourhood.
    """
    name = "scalar mixes"
    tally, rng = Tally(trial), trial.generator(name)
    calls = max(1, int(points**0.5) // len(REGIONS))
    size = -(-points // (calls * len(REGIONS)))
    for source in REGIONS:
        centres = sample(source, trial.function, trial.dtype, calls, rng)
        for index in range(calls):
            centre = point_of(centres, index)
            tally.add(centre, sample=1)
            bits = FORMATS[trial.dtype].bits
            tally.add(around(centre, any_mix(trial, rng), size, bits, trial.dtype, rng), sample=1)
    return [tally.check(name, "sweep")]
