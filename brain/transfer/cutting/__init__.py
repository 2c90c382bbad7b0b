"""The cutting world: a slitting saw on a compliant arm, in a material that it cannot see."""
