import os

# As in Tandem's commands, which set it before they import numpy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
