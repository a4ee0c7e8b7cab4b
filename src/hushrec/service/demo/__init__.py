"""The demo's bookshop, and the real servers behind it. No site that `hushrec serve` runs has it."""
