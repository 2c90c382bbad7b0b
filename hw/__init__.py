"""The hardware interfaces and their drivers. Nothing here knows of states, rewards or learning."""
