"""Drawing and labelling samples on a Dask cluster. Workers import no torch."""
