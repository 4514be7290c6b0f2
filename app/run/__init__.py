"""Runs recipes over datasets: in this process, or on a Dask cluster."""
