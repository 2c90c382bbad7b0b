"""System identification: fits the settings of a body's model to the logs of any task, and pretrains around the fit."""
