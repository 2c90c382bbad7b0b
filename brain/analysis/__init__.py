"""Statistics, and the results of stored runs sorted into conditions. Nothing here draws."""
