"""One module for each real system."""
