"""Three nodes add up histories that none of them can read. docs/protocol.md is the spec."""
