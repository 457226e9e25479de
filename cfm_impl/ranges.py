"""The range predicate behind every argument check."""


def within(value: float, low: float, high: float) -> bool:
    """Whether `value` lies in [low, high]. A NaN lies nowhere."""
    return low <= value <= high
