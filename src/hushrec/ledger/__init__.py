"""An append-only log that anyone can check: Merkle proofs and signed checkpoints."""
