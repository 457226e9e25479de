"""What contracts and proofs share: kernels run on symbols, and the way from there to a verdict."""
