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
    # Its defaults, but for one chain in place of four, which would take four times as long.
    model.fit(x.T / people, y.T / people, people.astype(int), chains=1, random_seed=0)
table = x.sum(axis=0)[:, None] * model.posterior_mean_voting_prefs
print(json.dumps({"table": table.tolist(), "seconds": time.process_time() - start}))
