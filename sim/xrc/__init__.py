"""An XRC controller and a scale, emulated byte by byte, around the simulated bag."""
