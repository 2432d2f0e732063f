"""Networks and their one trainer. Only training needs torch for the default sequence network."""
