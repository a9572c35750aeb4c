"""The database: its tables, a module for each area, and the migrations that make them."""
