"""What runs: the worked example and Gaussian mixtures in numpy, fast and accurate."""
