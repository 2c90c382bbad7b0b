"""Shared autonomy: an assistant that corrects a pilot's joystick as little as it can, without knowing the goal."""
