"""What a regression returns."""

from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from ._grouping import Keys
from ._observations import Model
from ._optional import require
from ._places import HOST, Place, place_of
from ._prediction import predict
from ._regress_options import Options
from ._reports import frame, summary
from ._types import Array, ArrayLike, DataFrame


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class RegressResult:
    """What `regress` returns. `...` is the batch, or the groups; n counts the coefficients.

    A failed problem has NaN in every floating-point field. With a ridge, or with no degrees of
    freedom left, `stderr`, `t`, `p`, `adj_r2`, `f` and `cov` are NaN.

    Attributes:
        coef: The estimates, `(..., n)`, the intercept first; NaN for a dependent column.
        stderr: Their standard errors, `(..., n)`.
        t: `coef / stderr`.
        p: The two-sided p-value of `t`, from Student's distribution on `df_resid`.
        r2: The share of y's variation that is explained, `(...)`; uncentred with no intercept.
        adj_r2: `r2` adjusted for the degrees of freedom.
        f: The classical F statistic of all terms but the intercept.
        rss: The weighted sum of squared residuals.
        nobs: The number of rows used, as int64.
        df_resid: `nobs - rank`, as int64; 0 for a failed problem.
        rank: The number of columns kept, with the intercept, as int32; 0 for a failed problem.
        status: Each problem's `Status`, as int32.
        keys: The groups' sorted keys: an array, or a tuple of them for several key columns. None
            without groups.
        dropped: The number of rows that were left out for having no key.
        terms: The name of each coefficient.
        cov: The covariance of `coef`, `(..., n, n)`. It and the fields below are None unless
            `extras` names them.
        fitted: The prediction for each row whose `x` is complete, laid out as `y` is.
        resid: `y - fitted`, unweighted.
        leverage: The diagonal of the weighted hat matrix; NaN for a row that was left out.
    """

    coef: Array
    stderr: Array
    t: Array
    p: Array
    r2: Array
    adj_r2: Array
    f: Array
    rss: Array
    nobs: Array
    df_resid: Array
    rank: Array
    status: Array
    keys: Array
    dropped: int
    terms: tuple[str, ...]
    cov: Array = None
    fitted: Array = None
    resid: Array = None
    leverage: Array = None
    _model: Model = field(repr=False)
    _options: Options = field(repr=False)

    @property
    def key_names(self) -> tuple[str, ...]:
        """The name of each key column: its pandas label, else group, or group1, group2, ..."""
        return self._model.key_names

    def predict(self, x: ArrayLike, groups: ArrayLike | None = None) -> Array:
        """The predictions for new rows, laid out as `y` was. A dependent column counts for nothing.

        Args:
            x: `(..., m, p)`, whose leading axes broadcast with the batch, or `(m,)` for one
                column. If the fit was given pandas columns, a data frame's are picked by label.
            groups: Each row's key, for a grouped fit. A missing or unknown key predicts NaN.
                Key columns that have the fit's names may come in any order.
        """
        return predict(self, x, groups)

    def conf_int(self, level: float = 0.95) -> Array:
        """The lower and upper confidence limits of `coef`, `(..., n, 2)`. It needs SciPy."""
        if not isinstance(level, Real):
            raise TypeError(f"level is {level!r}; expected a real number")
        if not 0 < level < 1:
            raise ValueError(f"level is {level}; expected a number between 0 and 1, such as 0.95")
        student = require("scipy.stats", "conf_int", "scipy").t
        place = self._place
        freedom = place.download(self.df_resid)
        distinct, which = np.unique(freedom.ravel(), return_inverse=True)
        quantiles = student.isf((1 - float(level)) / 2, distinct).astype(place.dtype_of(self.coef))
        with place.scope():
            margin = self.stderr * place.from_numpy(quantiles[which].reshape((*freedom.shape, 1)))
            return place.xp.stack([self.coef - margin, self.coef + margin], -1)

    def summary(self, max_problems: int = 4) -> str:
        """A table for each problem, to print. Of more than `max_problems`, the first and last."""
        return summary(self, max_problems)

    def to_frame(self) -> DataFrame:
        """A pandas data frame with a row for each problem and term.

        Its columns are the keys, or the problem's index in the batch, and then `term`, `estimate`,
        `std_error`, `t`, `p`, `nobs`, `r2` and `status`, the last by name.
        """
        return frame(self)

    @property
    def _place(self) -> Place:
        return place_of("coef", self.coef) or HOST

    def _host_keys(self) -> Keys:
        """A NumPy array for each key column."""
        if self.keys is None:
            return ()
        columns = self.keys if isinstance(self.keys, tuple) else (self.keys,)
        return tuple((place_of("keys", column) or HOST).download(column) for column in columns)


def public_keys(keys: Keys) -> Array:
    """The `keys` field."""
    return keys[0] if len(keys) == 1 else keys
