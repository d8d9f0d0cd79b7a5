"""Run by the Python that has PyEI: reads counts x and y as JSON, and prints its table."""

import contextlib
import json
import sys
import time

import numpy as np
from pyei.r_by_c import RowByColumnEI

x, y = map(np.array, json.load(sys.stdin))
people = x.sum(axis=1)
start = time.process_time()
with contextlib.redirect_stdout(sys.stderr):
    model = RowByColumnEI("multinomial-dirichlet")
    # At its default of 2,500 steps, a single chain takes many minutes.
    short = {"chains": 1, "tune": 300, "draws": 200, "progressbar": False}
    model.fit(x.T / people, y.T / people, people.astype(int), random_seed=0, **short)
table = x.sum(axis=0)[:, None] * model.posterior_mean_voting_prefs
print(json.dumps({"table": table.tolist(), "seconds": time.process_time() - start}))
