"""Scores a Parquet file of candidates a batch at a time, and adds the revenue to expect from showing each.

usage: parquet_job.py INPUT OUTPUT
"""

import sys
from pathlib import Path

import plateau_runtime as plateau
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


def with_revenue(model: plateau.Model, candidates: pa.Table) -> pa.Table:
    scored = model.predict(candidates, keep=True)
    return scored.append_column("expected_revenue", pc.multiply(scored["price"], scored["purchase"]))


def main(source: Path, destination: Path) -> None:
    # Buffering ahead would hold more and more of the file.
    with (
        plateau.load(Path(__file__).parents[1] / "ranker/model") as model,
        pq.ParquetFile(source, pre_buffer=False) as file,
    ):
        schema = with_revenue(model, file.schema_arrow.empty_table()).schema
        with pq.ParquetWriter(destination, schema) as writer:
            for batch in file.iter_batches():
                writer.write(with_revenue(model, pa.table(batch)))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
