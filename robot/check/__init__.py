"""Looks at robots, says what to mend, stops them, and calibrates a rover."""
