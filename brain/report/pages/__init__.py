"""The report of each kind of result. Each module has `build(page, folders)`."""
