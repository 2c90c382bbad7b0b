"""What every layer shares, kept in the lowest one: errors, settings, command lines and files."""

VERSION = "0.6.0"
