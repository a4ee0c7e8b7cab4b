"""The routes for guests, members, companies and the operator."""
