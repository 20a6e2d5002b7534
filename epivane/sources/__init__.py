"""Where data comes from: the catalog, downloads, the DuckDB store, tables and repairs."""
