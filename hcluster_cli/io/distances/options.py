"""What the user says about the values in a file of distances."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DistanceOptions:
    """`absent` and `symmetrize` speak of distances, even if the file holds similarities."""

    similarities: bool = False
    absent: float | None = None
    """The distance of a pair that has none."""
    symmetrize: str | None = None
    """How two directions that differ are joined: by their "mean", "min" or "max"."""
    columns: tuple[str, ...] = ()
    """As typed: the two ids and the value, in a list of pairs."""
    force: bool = False
    """Whether to take the values as what they are said to be, whatever they look like."""

    @property
    def joins_directions(self) -> bool:
        """Say if the two directions of a pair may differ by more than rounding."""
        return self.similarities or self.symmetrize is not None

    @property
    def diagonals(self) -> tuple[int, ...]:
        """Return the values that an item may have with itself."""
        return (0, 1, 100) if self.force else (1, 100) if self.similarities else (0,)
