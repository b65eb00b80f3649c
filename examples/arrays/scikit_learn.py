"""scikit-learn's own code, computing in inspan: how many handwritten digits it reads rightly."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads this when it is imported.

import sklearn
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import inspan.numpy as xp

images, digits = map(xp.asarray, load_digits(return_X_y=True))
with sklearn.config_context(array_api_dispatch=True):
    model = make_pipeline(MinMaxScaler(), PCA(30, svd_solver="full"), LinearDiscriminantAnalysis())
    guesses = model.fit(images[::2], digits[::2]).predict(images[1::2])  # An inspan.Array.
    print(f"{accuracy_score(digits[1::2], guesses):.4f}")
