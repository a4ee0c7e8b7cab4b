"""Two servers find a member's neighbours and add up their rows, and see neither."""
