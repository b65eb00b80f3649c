"""The Python array API standard, and the rest of NumPy's everyday work, on inspan's arrays.

docs/numpy.md says where it differs from NumPy.
"""

from numpy import (
    bool_,
    complexfloating,
    dtype,
    e,
    errstate,
    floating,
    inf,
    integer,
    intp,
    issubdtype,
    nan,
    newaxis,
    number,
    pi,
)

from inspan._array import Array as ndarray
from inspan.numpy import (
    _creation,
    _einsum,
    _elementwise,
    _places,
    _products,
    _quantiles,
    _reductions,
    _searching,
    _shapes,
    _signals,
    _types,
    fft,
    lib,
    linalg,
    random,
)
from inspan.numpy._creation import *  # noqa: F403
from inspan.numpy._einsum import *  # noqa: F403
from inspan.numpy._elementwise import *  # noqa: F403
from inspan.numpy._places import *  # noqa: F403
from inspan.numpy._products import *  # noqa: F403
from inspan.numpy._quantiles import *  # noqa: F403
from inspan.numpy._reductions import *  # noqa: F403
from inspan.numpy._searching import *  # noqa: F403
from inspan.numpy._shapes import *  # noqa: F403
from inspan.numpy._signals import *  # noqa: F403
from inspan.numpy._types import *  # noqa: F403

__array_api_version__ = "2024.12"
__all__ = [
    "bool_",
    "complexfloating",
    "dtype",
    "e",
    "errstate",
    "fft",
    "floating",
    "inf",
    "integer",
    "intp",
    "issubdtype",
    "lib",
    "linalg",
    "nan",
    "ndarray",
    "newaxis",
    "number",
    "pi",
    "random",
]
__all__ += _creation.__all__
__all__ += _einsum.__all__
__all__ += _elementwise.__all__
__all__ += _places.__all__
__all__ += _products.__all__
__all__ += _quantiles.__all__
__all__ += _reductions.__all__
__all__ += _searching.__all__
__all__ += _shapes.__all__
__all__ += _signals.__all__
__all__ += _types.__all__
