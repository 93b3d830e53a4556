"""Batched dense linear algebra on NumPy, PyTorch, CuPy and JAX arrays.

Every function takes stacks of problems, whose leading axes broadcast, and returns arrays of the
same library on the same device. Work on a GPU is queued on that library's current stream. A problem
that cannot be solved gets NaN results and a `Status`, and does not disturb the others. Host
arrays run on the CPU, or with `device="cuda"` are streamed through a GPU, however large they are.
"""

from . import _native
from ._csr import Csr
from ._dictionary import Dictionary
from ._factorizations import PivotedQRResult, QRResult, cholesky, cholesky_update, lu_factor, qr
from ._headers import get_include
from ._inverses import SlogdetResult, det, inv, pinv, slogdet
from ._least_squares import LstsqResult, lstsq
from ._mixed import lstsq_mixed, solve_mixed, solve_triangular_mixed
from ._omp import OmpResult, omp
from ._passes import broadcast, diag_product, to_device, to_host, transpose
from ._products import axpy, dot, matmul, norm, rank_k_update, scale
from ._regress_result import RegressResult
from ._regression import regress
from ._running_regression import RunningRegression
from ._solvers import cho_solve, lu_solve, solve, solve_triangular
from ._sparse import IterativeResult, cg, lsmr
from ._spectra import EighResult, SVDResult, eigh, svd
from ._status import ConstantColumnWarning, FailedProblemWarning, RankWarning, Status
from ._streaming import BudgetTooSmallError, CancelledError

__version__: str = _native.version

__all__ = [
    "BudgetTooSmallError",
    "CancelledError",
    "ConstantColumnWarning",
    "Csr",
    "Dictionary",
    "EighResult",
    "FailedProblemWarning",
    "IterativeResult",
    "LstsqResult",
    "OmpResult",
    "PivotedQRResult",
    "QRResult",
    "RankWarning",
    "RegressResult",
    "RunningRegression",
    "SVDResult",
    "SlogdetResult",
    "Status",
    "axpy",
    "broadcast",
    "cg",
    "cho_solve",
    "cholesky",
    "cholesky_update",
    "det",
    "diag_product",
    "dot",
    "eigh",
    "get_include",
    "inv",
    "lsmr",
    "lstsq",
    "lstsq_mixed",
    "lu_factor",
    "lu_solve",
    "matmul",
    "norm",
    "omp",
    "pinv",
    "qr",
    "rank_k_update",
    "regress",
    "scale",
    "slogdet",
    "solve",
    "solve_mixed",
    "solve_triangular",
    "solve_triangular_mixed",
    "svd",
    "to_device",
    "to_host",
    "transpose",
]
