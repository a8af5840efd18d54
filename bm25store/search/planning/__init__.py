"""From a query to the terms that score and the conditions that must hold."""
