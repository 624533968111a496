"""Solve one problem with two unrelated solvers, and compare their answers."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from extda.display import Tabular
from extda.transport.certificate import Certificate, check_certificate
from extda.transport.result import Transport
from extda.transport.solvers import solve


@dataclass(frozen=True, repr=False, eq=False)
class CrossCheck(Tabular):
    """cvxpy's answer beside POT's.

    Attributes
    ----------
    lp, pot : Transport
        The two answers. Their plans may differ where the optimum is tied.
    lp_certificate, pot_certificate : Certificate
        Each plan, tested against the *other* solver's potentials. Optimal potentials certify
        every optimal plan, so ties do no harm.
    """

    lp: Transport
    pot: Transport
    lp_certificate: Certificate
    pot_certificate: Certificate

    @property
    def agree(self) -> bool:
        """Whether the values match to nine digits, and both certificates hold."""
        same_value = abs(self.lp.value - self.pot.value) <= self.pot_certificate.allowance
        return same_value and self.lp_certificate.holds and self.pot_certificate.holds

    def _title(self) -> str:
        return "The solvers agree" if self.agree else "The solvers DISAGREE"

    def _rows(self) -> list[tuple[object, ...]]:
        conditions = zip(self.lp_certificate._rows(), self.pot_certificate._rows(), strict=True)
        return [
            ("solver", "cvxpy", "POT"),
            ("value", f"{self.lp.value:.9g}", f"{self.pot.value:.9g}"),
            *((name, lp, pot) for (name, lp), (_, pot) in conditions),
        ]


def cross_check(cost: Any, a: ArrayLike | None = None, b: ArrayLike | None = None) -> CrossCheck:
    """Compare the linear program in cvxpy with POT's network simplex, by value and certificate.

    The arguments are those of `solve`, and the size limit is that of ``solver="lp"``.
    """
    lp, pot = solve(cost, a, b, solver="lp"), solve(cost, a, b, solver="pot")
    return CrossCheck(
        lp,
        pot,
        check_certificate(cost, lp.plan, pot.potentials, a, b),
        check_certificate(cost, pot.plan, lp.potentials, a, b),
    )
