"""Task files and learner files: plain Python with no imports from Tandem, described in docs/reference/task-files.md.

A run's settings hold the text of its files, under `sources`, and so carry them to a cluster or a brick.
"""

SOURCES = "sources"
FOLDER = "code"  # in a run folder, for the copies


def is_file(name: object) -> bool:
    """Whether the value of `task` or `learner` names a file."""
    return str(name).lower().endswith(".py")
