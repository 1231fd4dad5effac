"""adelie's side of the LASSO benchmark. It needs NumPy 1, so it runs in an environment of its own.

python adelie_peer.py DATA.csv PENALTY
"""

import json
import sys

import adelie
import numpy as np
from harness import timed

table = np.genfromtxt(sys.argv[1], delimiter=",", names=True)
x = np.array([table[name] for name in table.dtype.names if name != "y"]).T
x, outcome = (
    np.asfortranarray((x - x.mean(axis=0)) / x.std(axis=0)),
    adelie.glm.binomial(table["y"].copy()),
)
seconds, _ = timed(lambda: adelie.cv_grpnet(x, outcome, n_folds=10, seed=1, progress_bar=False), 2)
path = adelie.grpnet(x, outcome, lmda_path=np.array([float(sys.argv[2])]), progress_bar=False)
score = x[:50] @ path.betas[-1].toarray().ravel() + path.intercepts[-1]
print(json.dumps({"seconds": seconds, "risk": (1 / (1 + np.exp(-score))).tolist()}))
