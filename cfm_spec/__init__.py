"""What is true: the worked example and Gaussian mixtures by their definitions, in mpmath."""
