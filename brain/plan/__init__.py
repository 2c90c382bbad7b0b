"""Planning with noisy sensors: domains, exact beliefs, and tree searches over them. See docs/planning.md."""
