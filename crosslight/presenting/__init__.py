"""What all of Crosslight's output shares: the look of figures and pages, and tables that are safe to open."""
