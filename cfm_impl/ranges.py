"""The range predicate behind every argument check."""


def within(value: float, low: float, high: float) -> bool:
    """Whether `value` lies in [low, high]. A NaN lies nowhere.

    >>> within(1.0, 0.0, 1.0), within(float("nan"), 0.0, 1.0)
    (True, False)

    pre: low <= high
    post: _ == (value == value and not value < low and not value > high)
    """
    return low <= value <= high
