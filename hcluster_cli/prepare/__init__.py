"""From a table to points: ids and features, missing values, scaling."""
