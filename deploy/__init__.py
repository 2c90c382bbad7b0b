"""Bundles the brick's code and installs it over ssh."""
