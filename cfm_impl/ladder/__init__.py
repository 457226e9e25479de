"""Evaluates a formula written over `Ops` to a stated number of ULP. It knows nothing of flow matching."""
