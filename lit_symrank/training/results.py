"""What a model did on each evaluated row: the file that `report` reads."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor

from lit_symrank.errors import InputError
from lit_symrank.files import DESCRIPTION, atomic_path
from lit_symrank.nn.losses import Outcomes
from lit_symrank.training.metrics import POLICIES, first_answer, measure

MISTAKE_COLUMNS = ("integrand", "source", "chosen", "chosen cost", "best", "best cost")


@dataclass(frozen=True)
class Results:
    """The evaluated rows that some method answers.

    Attributes:
        description: The model's, as in its file.
        rows: Columns `integrand`, `source` and `elementary`.
        orders: `[rows, POLICIES, methods]`.
    """

    description: dict[str, Any]
    rows: pa.Table
    outcomes: Outcomes
    orders: Tensor

    @property
    def methods(self) -> list[str]:
        return list(self.description["methods"])

    @cached_property
    def measures(self) -> Tensor:
        """`[rows, POLICIES, MEASURES]`."""
        return torch.stack([measure(order, self.outcomes) for order in self.orders.unbind(1)], dim=1)

    @property
    def chosen(self) -> Tensor:
        """`[rows]`: the method whose answer the model ends up with."""
        return self.orders[:, 0].gather(1, first_answer(self.orders[:, 0], self.outcomes)).squeeze(1)

    def worst_mistakes(self, count: int = 25) -> list[list[Any]]:
        """`MISTAKE_COLUMNS` of the rows where the chosen answer is furthest from the best, as a ratio."""
        costs, chosen, methods = self.outcomes.answer_costs, self.chosen, self.methods
        chosen_cost, (best_cost, best) = costs.gather(1, chosen[:, None]).squeeze(1), costs.min(1)
        ratios = torch.where(chosen_cost > best_cost, chosen_cost / best_cost, 1)
        return [
            [
                *(self.rows[column][row].as_py() for column in ("integrand", "source")),
                *(methods[chosen[row]], float(f"{chosen_cost[row]:.7g}")),
                *(methods[best[row]], float(f"{best_cost[row]:.7g}")),
            ]
            for row in ratios.argsort(descending=True, stable=True)[:count].tolist()
            if ratios[row] > 1
        ]

    def save(self, path: Path) -> None:
        table = self.rows
        for name, values in {**self.outcomes._asdict(), "orders": self.orders.flatten(1).short()}.items():
            table = table.append_column(
                name, pa.FixedSizeListArray.from_arrays(values.numpy().ravel(), values.shape[1])
            )
        with atomic_path(path) as scratch:
            pq.write_table(table.replace_schema_metadata({DESCRIPTION: json.dumps(self.description)}), scratch)

    @classmethod
    def load(cls, path: Path) -> "Results":
        try:
            table = pq.read_table(path)
            description = json.loads(table.schema.metadata[DESCRIPTION.encode()])
            methods = len(description["methods"])
            costs, solved, orders = (
                torch.from_numpy(np.array(table[name].combine_chunks().values))
                for name in ("costs", "solved", "orders")
            )
            return cls(
                description,
                table.select(["integrand", "source", "elementary"]),
                Outcomes(costs.view(-1, methods), solved.view(-1, methods)),
                orders.long().view(-1, len(POLICIES), methods),
            )
        except (pa.ArrowException, KeyError, TypeError) as error:
            raise InputError(f"{path}: not the results of a lit_symrank run, or damaged") from error
