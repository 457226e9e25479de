from tests.check.proofs.faults import plant, solvers_alone

__all__ = ["plant", "solvers_alone"]
