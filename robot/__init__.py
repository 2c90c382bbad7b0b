"""Opens a backend by name, guards it, serves it over rpyc and connects to it."""
