"""Sweeps: every combination of some settings, many runs of each.

A task that can be swept has a `sweep` module, light to import, with:

- `SCORES`, the columns of results.csv, and `LOG_STEPS`, the default of that setting;
- `steps_per_run(settings)` and `robot_seconds(settings)`, roughly, and `SIMULATED_STEPS_PER_S`;
- `files(varied, log_steps, settings)`, the columns of its other CSV files;
- `require_simulable(settings)`, `simulator(settings)`, and `simulate(simulator, job)`, which gives a run's scores
  and its lines for those files;
- `collect(folder, job)`, which gives those lines for a run made on a robot;
- `EXAMPLE_SCORE`, by which a typical run is picked and kept whole, or None.
"""
