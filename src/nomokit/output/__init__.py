"""From results to figures, reports, the calculator and exports."""
