"""Thin wrappers over library primitives. These are sharp tools: prefer `hushrec.train`."""
