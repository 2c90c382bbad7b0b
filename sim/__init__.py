"""Simulated worlds behind the hardware interfaces, and emulators of the devices beneath the real drivers."""
