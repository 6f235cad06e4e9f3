"""Banks of erroneous example sentences: storing, importing and indexing them."""
