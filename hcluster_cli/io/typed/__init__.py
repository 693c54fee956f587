"""Files that store the type of each cell: Parquet, Arrow, NumPy, JSON Lines and workbooks."""
