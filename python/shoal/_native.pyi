# The extension built from python/native. `device` is a CUDA ordinal, or -1 for the host; arrays
# are NumPy arrays or DLPack capsules; the shape of `statuses` is the batch.
from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

# In place of a `device`, it streams host arrays through a GPU: the current one if `ordinal` is -1.
# Without `on_gpu` the same schedule runs on the CPU. `scratch` gives an array of that many bytes.
class Streaming:
    def __init__(
        self,
        on_gpu: bool,
        ordinal: int,
        memory: int,
        tiled_bytes: int,
        progress: Callable[[float], object],
        scratch: Callable[[int], object],
        /,
    ) -> None: ...
    @property
    def chunks(self) -> int: ...
    @property
    def tiled_calls(self) -> int: ...

_Site: TypeAlias = int | Streaming

class _SquareSolver(Protocol):
    def __call__(
        self,
        device: _Site,
        stream: int,
        statuses: object,
        a: object,
        b: object,
        x: object,
        conditions: object | None = None,
        /,
    ) -> None: ...

version: str
solve: _SquareSolver
solve_spd: _SquareSolver
solve_symmetric: _SquareSolver
solve_hermitian: _SquareSolver
cholesky_solve: _SquareSolver
solve_lower: _SquareSolver
solve_upper: _SquareSolver

def gpu_available() -> bool: ...
def describe() -> list[tuple[str, str]]: ...
def synchronize(device: int, stream: int, /) -> None: ...
def count_runs(batch: Sequence[int], array: object, core_axes: int, /) -> int: ...
def cholesky(
    device: _Site, stream: int, statuses: object, a: object, factor: object, /
) -> None: ...
def lu_factor(
    device: _Site, stream: int, statuses: object, a: object, lu: object, pivots: object, /
) -> None: ...
def lu_solve(
    device: _Site,
    stream: int,
    statuses: object,
    lu: object,
    pivots: object,
    b: object,
    x: object,
    /,
) -> None: ...
def qr(
    device: _Site, stream: int, statuses: object, a: object, q: object, r: object, /
) -> None: ...
def pivoted_qr(
    device: _Site, stream: int, statuses: object, a: object, q: object, r: object, order: object, /
) -> None: ...
def lstsq(
    device: _Site,
    stream: int,
    statuses: object,
    a: object,
    b: object,
    x: object,
    rss: object,
    ranks: object,
    rcond: float | None,
    /,
) -> None: ...
def inv(device: _Site, stream: int, statuses: object, a: object, x: object, /) -> None: ...
def pinv(
    device: _Site,
    stream: int,
    statuses: object,
    a: object,
    x: object,
    ranks: object,
    rcond: float | None,
    /,
) -> None: ...
def det(device: _Site, stream: int, statuses: object, a: object, values: object, /) -> None: ...
def slogdet(
    device: _Site, stream: int, statuses: object, a: object, signs: object, logarithms: object, /
) -> None: ...
def eigh(
    device: _Site, stream: int, statuses: object, a: object, w: object, v: object, /
) -> None: ...
def svd(
    device: _Site, stream: int, statuses: object, a: object, u: object, s: object, vh: object, /
) -> None: ...
def cholesky_update(
    device: _Site, stream: int, statuses: object, factor: object, x: object, result: object, /
) -> None: ...
def cholesky_downdate(
    device: _Site, stream: int, statuses: object, factor: object, x: object, result: object, /
) -> None: ...

# The products have no statuses: the leading axes of the result are the batch.
def matmul(
    device: _Site,
    stream: int,
    a: object,
    b: object,
    c: object,
    conj_a: bool,
    conj_b: bool,
    is_callers: bool,
    /,
) -> None: ...
def dot(device: _Site, stream: int, x: object, y: object, results: object, /) -> None: ...
def norm(device: _Site, stream: int, x: object, results: object, /) -> None: ...
def axpy(
    device: _Site, stream: int, x: object, y: object | None, z: object, alpha: complex, /
) -> None: ...
def rank_k_update(
    device: _Site, stream: int, a: object, c: object, alpha: float, beta: float, lower: bool, /
) -> None: ...

# Regression. With `offsets`, group g is the rows `order[offsets[g] : offsets[g + 1]]`. `results`
# maps the names of RegressResult's fields to arrays. A `min_nobs` of -1 asks for the default.
max_coefficients: int

def regress(
    device: _Site,
    stream: int,
    statuses: object,
    x: object,
    y: object,
    weights: object | None,
    offsets: object | None,
    order: object | None,
    results: dict[str, object],
    intercept: bool,
    ridge: float,
    min_nobs: int,
    robust: bool,
    /,
) -> None: ...
def factor_size(coefficients: int, /) -> int: ...
def add_rows(
    device: _Site,
    stream: int,
    factors: object,
    x: object,
    y: object,
    weights: object | None,
    offsets: object | None,
    order: object | None,
    intercept: bool,
    /,
) -> None: ...
def merge_factors(device: _Site, stream: int, factors: object, others: object, /) -> None: ...
def solve_factors(
    device: _Site,
    stream: int,
    statuses: object,
    factors: object,
    results: dict[str, object],
    intercept: bool,
    ridge: float,
    min_nobs: int,
    /,
) -> None: ...

# Orthogonal matching pursuit. `unit` has an atom in each row. With `lengths`, `d` is `unit`.
default_gram_bytes: int

def gram_fits(is_double: bool, atoms: int, most_bytes: int, /) -> bool: ...
def fill_dictionary(
    device: int, stream: int, d: object, unit: object, lengths: object, gram: object | None, /
) -> None: ...
def omp(
    device: _Site,
    stream: int,
    statuses: object,
    y: object,
    indices: object,
    values: object,
    counts: object,
    norms: object,
    tol: float | None,
    d: object,
    lengths: object | None = None,
    gram: object | None = None,
    /,
) -> None: ...

# Mixed sizes. `a`, `b` and `x` are lists with an array for each problem.
class _MixedSolver(Protocol):
    def __call__(
        self, device: _Site, stream: int, statuses: object, a: object, b: object, x: object, /
    ) -> None: ...

mixed_solve: _MixedSolver
mixed_solve_spd: _MixedSolver
mixed_solve_symmetric: _MixedSolver
mixed_solve_hermitian: _MixedSolver
mixed_solve_lower: _MixedSolver
mixed_solve_upper: _MixedSolver

def mixed_lstsq(
    device: _Site,
    stream: int,
    statuses: object,
    a: object,
    b: object,
    x: object,
    rss: object,
    ranks: object,
    rcond: float | None,
    /,
) -> None: ...
def diag_product(device: _Site, stream: int, a: object, b: object, d: object, /) -> None: ...
def broadcast(
    device: _Site, stream: int, m: object, v: object, out: object, op: int, by_rows: bool, /
) -> None: ...
def transpose(device: _Site, stream: int, a: object, out: object, /) -> None: ...
def upload(device: int, stream: int, a: object, out: object, transposing: bool, /) -> None: ...
def download(device: int, stream: int, a: object, out: object, transposing: bool, /) -> None: ...

# Sparse. A system is its rows, columns, indptr and indices, in host memory. An analysed pattern
# refers to `memory`. `iterate` is LSMR if there is a `damp`, else conjugate gradients.
class AnalysedPattern: ...

def pattern_bytes(systems: Sequence[tuple[int, int, object, object]], /) -> int: ...
def analyse_pattern(
    device: int, stream: int, systems: Sequence[tuple[int, int, object, object]], memory: object, /
) -> AnalysedPattern: ...
def iterate(
    device: _Site,
    stream: int,
    values: object,
    b: object,
    x0: object | None,
    x: object,
    residual_norms: object,
    iterations: object,
    statuses: object,
    pattern: AnalysedPattern,
    memory: object,
    tol: float | None,
    max_iter: int | None,
    damp: float | None,
    scale_columns: bool,
    /,
) -> None: ...
