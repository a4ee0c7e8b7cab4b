"""The default mode: three nodes, of which none sees a history."""
