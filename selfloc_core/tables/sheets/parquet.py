from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

from selfloc_core.tables.sheets.sheet import Sheet, check_cells, check_unpacked

_CELLS_PER_PIECE = 4_000_000  # each column of each piece has a fixed cost, and a mall has thousands
_TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
_WHOLE_NUMBERS = {kind: pd.Int64Dtype() for kind in (pa.int8(), pa.int16(), pa.int32(), pa.int64())}  # floor 1, not 1.0


class ParquetSheet(Sheet):
    def __init__(self, path: Path) -> None:
        self._path = path
        with pyarrow.parquet.ParquetFile(path) as file:
            self._metadata, self._schema = file.metadata, file.schema_arrow
        super().__init__(self._schema.names, path.stem)
        groups = list(map(self._metadata.row_group, range(self._metadata.num_row_groups)))
        check_unpacked(sum(group.total_byte_size for group in groups), path.stat().st_size)
        # A cell that holds a list counts for all of its values.
        check_cells(sum(group.column(at).num_values for group in groups for at in range(group.num_columns)))

    def row_count(self) -> int:
        return int(self._metadata.num_rows)

    def pieces(self) -> Iterator[pd.DataFrame]:
        texts = [field.name for field in self._schema if field.type in _TEXTS]
        done = text_bytes = 0
        with pyarrow.parquet.ParquetFile(self._path, read_dictionary=texts, pre_buffer=False) as file:
            for batch in file.iter_batches(_CELLS_PER_PIECE // max(len(self.names), 1), use_threads=False):
                # The file keeps a text once, however often it comes, so its stated size says little of this.
                text_bytes += sum(map(_spelled_out_bytes, batch.columns))
                check_unpacked(text_bytes, text_bytes)
                columns = list(map(_plain, batch.columns))
                plain = pa.table(columns, names=[str(position) for position in range(len(columns))])
                frame = plain.to_pandas(types_mapper=_WHOLE_NUMBERS.get).set_axis(range(len(columns)), axis=1)
                yield frame.set_axis(pd.RangeIndex(done, done := done + len(batch)))


def _plain(column: pa.Array) -> pa.Array:
    """Of a type that pandas can group by."""
    if pa.types.is_dictionary(column.type):
        return column.dictionary_decode()
    if pa.types.is_nested(column.type):
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.large_string())
    return column.cast(pa.float32()) if column.type == pa.float16() else column


def _spelled_out_bytes(column: pa.Array) -> int:
    if not pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type.value_type):
        return 0
    return pyarrow.compute.sum(pyarrow.compute.binary_length(column.dictionary).take(column.indices)).as_py() or 0
