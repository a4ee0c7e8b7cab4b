"""Three homomorphic schemes behind one interface: my vectors times your matrices."""
