"""Sweeps: every combination of some settings, many runs of each.

A task that can be swept has a `sweep` module, light to import, with:

- `SCORES`, the columns of results.csv, and `LOG_STEPS`, the default of that setting;
- `steps_per_run(settings)` and `robot_seconds(settings)`, roughly, and `SIMULATED_STEPS_PER_S`;
- `files(varied, log_steps, settings)`, the columns of its other CSV files;
- `require_simulable(settings)`, `simulator(settings)` and `simulate(simulator, job)`, or for a run made on a robot `collect(folder, job)`;
  `simulate` gives the scores and the lines for those files, `collect` the lines alone;
- `EXAMPLE_SCORE`, by which a typical run is picked and kept whole, or None.
"""
